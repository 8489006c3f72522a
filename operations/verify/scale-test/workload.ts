import { randomBytes } from "node:crypto";
import { refusal } from "../../../constructs/core/problem";
import { quote, suggest } from "../../../constructs/core/wording";
import { field, isOfType, TYPES, type KubernetesObject } from "../../live/objects";
import type { Expected } from "../expected";

export const PAUSE_IMAGE = "public.ecr.aws/eks-distro/kubernetes/pause:3.7";
export const POOL_LABEL = "karpenter.sh/nodepool";

interface Taint {
  readonly key: string;
  readonly effect: string;
}

export interface Workload {
  readonly namespace: KubernetesObject;
  readonly deployment: KubernetesObject;
}

/** The NodePool to exercise: the one asked for, or else the first that can grow and shrink, untainted ones first. */
export function choosePool({ releases }: Expected, wanted?: string): KubernetesObject {
  const pools = releases.flatMap(({ objects }) => objects ?? []).filter((object) => isOfType(object, TYPES.nodePool));
  const names = pools.map(({ metadata }) => metadata.name);
  const candidates = pools.filter(({ metadata }) => wanted === undefined || metadata.name === wanted);
  const [first] = candidates;
  if (first === undefined) {
    const message = `The file gives this cluster no NodePool${wanted === undefined ? "" : ` ${quote(wanted)}`} to scale.`;
    throw refusal("scale-test/no-node-pool", message, suggest(wanted ?? "", names, "Leave out --scale-test."));
  }
  const usable = candidates.filter((pool) => obstacleIn(pool) === undefined);
  const pool = usable.find((one) => taintsOf(one).length === 0) ?? usable[0];
  if (pool !== undefined) return pool;
  const message = `The NodePool ${quote(first.metadata.name)} ${obstacleIn(first)}.`;
  throw refusal("scale-test/unsuitable-node-pool", message, "Name another with --node-pool.");
}

function obstacleIn(pool: KubernetesObject): string | undefined {
  if (field(pool, "spec.replicas") !== undefined) return "has a fixed number of nodes";
  return field(pool, "spec.disruption.consolidateAfter") === "Never"
    ? "never removes a node, so the test would leave some behind"
    : undefined;
}

function taintsOf(pool: KubernetesObject): Taint[] {
  const taints = field<unknown>(pool, "spec.template.spec.taints");
  return Array.isArray(taints) ? (taints as Taint[]) : [];
}

/** Pause pods that only this pool can hold, in a namespace of their own. They meet the `restricted` pod standard. */
export function workloadFor(pool: KubernetesObject, { image, cpu }: { image: string; cpu: string }): Workload {
  const namespace = `keelson-scale-test-${randomBytes(3).toString("hex")}`;
  const labels = { "app.kubernetes.io/name": "keelson-scale-test" };
  const container = {
    name: "pause",
    image,
    resources: { requests: { cpu, memory: "32Mi" }, limits: { memory: "32Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
  };
  const pod = {
    nodeSelector: { [POOL_LABEL]: pool.metadata.name },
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
