import { randomBytes } from "node:crypto";
import { mergeValues, quote, refusal, suggest, type AnyMap } from "../../../constructs/core";
import { NODE_POOL } from "../../../constructs/karpenter/model/requirements";
import type { Taint } from "../../../constructs/kubernetes/fields";
import { field, isOfType, TYPES, type LiveObject } from "../../live/objects";
import type { Expected } from "../expected";

export const PAUSE_IMAGE = "public.ecr.aws/eks-distro/kubernetes/pause:3.7";

export interface DrillWorkload {
  readonly namespace: LiveObject;
  readonly deployment: LiveObject;
}

export type DrillKind = "scale" | "interruption";

/** The NodePool to exercise: the one asked for, or else the first that suits the test, untainted ones first. */
export function choosePool({ releases }: Expected, kind: DrillKind, wanted?: string): LiveObject {
  const pools = releases.flatMap(({ objects }) => objects ?? []).filter((object) => isOfType(object, TYPES.nodePool));
  const names = pools.map(({ metadata }) => metadata.name);
  const candidates = pools.filter(({ metadata }) => wanted === undefined || metadata.name === wanted);
  const [first] = candidates;
  if (first === undefined) {
    const message = `The file gives this cluster no NodePool${wanted === undefined ? "" : ` ${quote(wanted)}`} to test.`;
    throw refusal(`${kind}-test/no-node-pool`, message, suggest(wanted ?? "", names, `Leave out --${kind}-test.`));
  }
  // The interruption test works on a copy of the pool, which has neither obstacle.
  const usable = candidates.filter((pool) => kind === "interruption" || obstacleIn(pool) === undefined);
  const pool = usable.find((one) => taintsOf(one).length === 0) ?? usable[0];
  if (pool !== undefined) return pool;
  const message = `The NodePool ${quote(first.metadata.name)} ${obstacleIn(first)}.`;
  throw refusal("scale-test/unsuitable-node-pool", message, "Name another with --node-pool.");
}

/** A name for one run's objects. */
export function drillName(kind: DrillKind): string {
  return `keelson-${kind}-test-${randomBytes(3).toString("hex")}`;
}

/**
 * A NodePool that launches what `pool` would, for one run's pods alone. Its taint keeps other pods away, and only an
 * interruption makes Karpenter replace its node.
 */
export function privateCopy(name: string, pool: LiveObject): LiveObject {
  const taints = [...taintsOf(pool), { key: name, effect: "NoSchedule" }];
  const template = mergeValues(field<AnyMap>(pool, "spec.template") ?? {}, { spec: { taints, expireAfter: "Never" } });
  const disruption = { consolidateAfter: "Never", budgets: [{ nodes: "0" }] };
  return { ...TYPES.nodePool, metadata: { name }, spec: { template, disruption } };
}

function obstacleIn(pool: LiveObject): string | undefined {
  if (field(pool, "spec.replicas") !== undefined) return "has a fixed number of nodes";
  return field(pool, "spec.disruption.consolidateAfter") === "Never"
    ? "never removes a node, so the test would leave some behind"
    : undefined;
}

function taintsOf(pool: LiveObject): Taint[] {
  const taints = field<unknown>(pool, "spec.template.spec.taints");
  return Array.isArray(taints) ? (taints as Taint[]) : [];
}

/** Pause pods that only this pool can hold, in a namespace of their own. They meet the `restricted` pod standard. */
export function workloadFor(
  namespace: string,
  pool: LiveObject,
  { image, cpu }: { image: string; cpu: string },
): DrillWorkload {
  const labels = { "app.kubernetes.io/name": namespace.replace(/-\w+$/, "") };
  const container = {
    name: "pause",
    image,
    resources: { requests: { cpu, memory: "32Mi" }, limits: { memory: "32Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const pod = {
    nodeSelector: { [NODE_POOL]: pool.metadata.name },
    tolerations: taintsOf(pool).map(({ key, effect }) => ({ key, operator: "Exists", effect })),
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 65535, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
  };
  return {
    namespace: { ...TYPES.namespace, metadata: { name: namespace, labels } },
    deployment: {
      ...TYPES.deployment,
      metadata: { name: "pause", namespace, labels },
      spec: { replicas: 0, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    },
  };
}
