// Where the controller runs. It can never run on a node that it made itself.
import type { EksFacts } from "../aws/eks/facts";
import { fargateTakes } from "../aws/eks/fargate";
import type { Identity } from "../aws/fields";
import { known, mergeValues, type AnyMap } from "../core";
import { HOSTNAME, OS, ZONE } from "../kubernetes/scheduling/labels";
import type { NodeProvider } from "../kubernetes/scheduling/nodes";
import {
  CHART_LABELS,
  CRITICAL_ADDONS,
  podOf,
  tolerationsFor,
  type ChartPod,
  type Placement,
} from "../kubernetes/scheduling/placement";
import type { Workload } from "../kubernetes/scheduling/workloads";
import { placementBeside, type GuardPlacement } from "../kubernetes/teardown/guard";
import { NODE_POOL } from "./model/requirements";
import type { KarpenterSpec } from "./schema";

const POD_LABELS: Readonly<Record<string, string>> = {
  "app.kubernetes.io/name": "karpenter",
  "app.kubernetes.io/instance": "karpenter",
};

function controllerPodLabels({ values }: KarpenterSpec): Record<string, string> {
  return { ...POD_LABELS, ...(values.podLabels as object | undefined) };
}

/** The number of replicas that the chart gets, and the setting that gives it. */
export function controllerReplicas({ replicas, values }: KarpenterSpec): { replicas: number; path: string[] } {
  return typeof values.replicas === "number"
    ? { replicas: values.replicas, path: ["values", "replicas"] }
    : { replicas, path: ["replicas"] };
}

export function controllerIsOnFargate(karpenter: KarpenterSpec, cluster: EksFacts): boolean {
  return fargateTakes(cluster, karpenter.namespace, controllerPodLabels(karpenter));
}

export function controllerIdentity(karpenter: KarpenterSpec, cluster: EksFacts): Identity {
  return karpenter.identity ?? (controllerIsOnFargate(karpenter, cluster) ? "irsa" : cluster.identity);
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
/** The chart keeps the controller on Linux, off Karpenter's nodes, each replica on a node of its own, and spread over the zones. */
const CONTROLLER: ChartPod = {
  at: "",
  resourcesAt: "controller.resources",
  defaults: {
    nodeSelector: { [OS]: "linux" },
    topologySpreadConstraints: [{ topologyKey: ZONE, labelSelector: { matchLabels: POD_LABELS } }],
    affinity: {
      nodeAffinity: {
        [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions: [{ key: NODE_POOL, operator: "DoesNotExist" }] }] },
      },
      podAntiAffinity: { [REQUIRED]: [{ topologyKey: HOSTNAME, labelSelector: { matchLabels: POD_LABELS } }] },
    },
  },
};

export function controllerPod({ namespace }: KarpenterSpec, values: AnyMap): Workload | undefined {
  return podOf(values, CONTROLLER, { name: "karpenter", namespace, podLabels: POD_LABELS, otherLabels: CHART_LABELS });
}

/** The chart's own toleration, the user's, and those of the tainted groups when the others cannot hold the controller. */
export function controllerPlacement(karpenter: KarpenterSpec, nodes: readonly NodeProvider[] = []): Placement {
  const { nodeSelector, values } = karpenter;
  const tolerations = [CRITICAL_ADDONS, ...karpenter.tolerations];
  const replicas = known(controllerReplicas(karpenter).replicas) ?? 2;
  const pod = controllerPod(karpenter, { ...mergeValues({ nodeSelector }, values), replicas, tolerations });
  return { nodeSelector, tolerations: [...tolerations, ...((pod && tolerationsFor(pod, nodes)) ?? [])] };
}

/** Where the teardown guard runs: wherever the controller can. */
export function karpenterGuardPlacement(
  karpenter: KarpenterSpec,
  cluster: EksFacts,
  placement: Placement,
): GuardPlacement {
  const onFargate = { podNamespace: karpenter.namespace, podLabels: controllerPodLabels(karpenter) };
  return {
    ...placementBeside(karpenter.values, placement),
    ...(controllerIsOnFargate(karpenter, cluster) && onFargate),
  };
}
