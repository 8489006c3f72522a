import { addonsOf, clusterOf, type ClusterTemplateSpec } from "../schema";
import { planAddon, stepsTo } from "../../addons/plan";
import { valueAt } from "../../core/maps";
import { hasToken } from "../../core/tokens";
import { POOL_LABEL } from "../names";
import { CONTROL_PLANE_ROLE, type MachinePool } from "../template";
import { tolerates, type Toleration } from "../../kubernetes/fields";
import type { Rule } from "../../core/rule";

type Nodes = Pick<MachinePool, "labels" | "taints">;

interface Placement {
  readonly nodeSelector?: Record<string, unknown> | null;
  readonly tolerations?: Toleration[] | null;
}

const CONTROL_PLANE: Nodes = {
  labels: { [CONTROL_PLANE_ROLE]: "" },
  taints: [{ key: CONTROL_PLANE_ROLE, effect: "NoSchedule" }],
};
/** Labels that the kubelet and the cloud controller manager add. */
const AUTOMATIC = /^(?!node-role\.)([^/]+\.)?(kubernetes\.io|k8s\.aws)\//;

function fits({ nodeSelector, tolerations }: Placement, { labels, taints }: Nodes): boolean {
  return (
    Object.entries(nodeSelector ?? {}).every(
      ([key, value]) => value === null || AUTOMATIC.test(key) || labels[key] === value,
    ) && taints.every((taint) => taint.effect === "PreferNoSchedule" || tolerates(tolerations ?? [], taint))
  );
}

export const addonHasNoNode: Rule<ClusterTemplateSpec> = {
  name: "cluster-api/addon-has-no-node",
  severity: "error",
  summary: "No node of a template can run one of its add-ons, so the workflow would time out.",
  *check(template) {
    const pools = Object.entries(template.machinePools)
      .filter(([, { replicas }]) => replicas !== 0)
      .map(([name, { labels, taints }]) => ({ labels: { ...labels, [POOL_LABEL]: name }, taints }));
    for (const addon of addonsOf(template)) {
      const { name, pods = [] } = addon.definition;
      const { values } = planAddon(addon, clusterOf(template));
      const { nodeSelector, tolerations } = (valueAt(values, stepsTo(pods[0] ?? "")) ?? {}) as Placement;
      const placement = { nodeSelector, tolerations };
      if (hasToken([placement, pools]) || [CONTROL_PLANE, ...pools].some((nodes) => fits(placement, nodes))) continue;
      yield {
        path: ["addons", name, ...(addon.settings.nodeSelector ? ["nodeSelector"] : [])],
        message: `No pool starts with a node that has the labels that ${name} selects and only taints that it tolerates.`,
        fix: 'Match its "nodeSelector" and "tolerations" to a pool whose "replicas" is at least 1.',
      };
    }
  },
};
