// Where the controller runs. It can never run on a node that it made itself.
import { hasToken, isToken } from "../core/tokens";
import type { Identity } from "../aws/fields";
import type { EksFacts, NodeGroupFacts } from "../aws/eks/facts";
import { selectsPod } from "../aws/eks/fargate";
import { tolerates, tolerationFor, type Taint, type Toleration } from "../kubernetes/fields";
import type { KarpenterSpec } from "./schema";

/** The chart's own toleration, which any list of ours replaces. */
const CRITICAL_ADDONS: Toleration = { key: "CriticalAddonsOnly", operator: "Exists" };
const POD_LABELS: Readonly<Record<string, string>> = {
  "app.kubernetes.io/name": "karpenter",
  "app.kubernetes.io/instance": "karpenter",
};

export function controllerPodLabels({ values }: KarpenterSpec): Record<string, string> {
  return { ...POD_LABELS, ...(values.podLabels as object | undefined) };
}

/** The number of replicas that the chart gets, and the setting that gives it. */
export function controllerReplicas({ replicas, values }: KarpenterSpec): { replicas: number; path: string[] } {
  return typeof values.replicas === "number"
    ? { replicas: values.replicas, path: ["values", "replicas"] }
    : { replicas, path: ["replicas"] };
}

export function runsOnFargate(karpenter: KarpenterSpec, { capacity }: EksFacts): boolean {
  return (capacity?.fargate ?? []).some((selector) =>
    selectsPod(selector, karpenter.namespace, controllerPodLabels(karpenter)),
  );
}

export function controllerIdentity(karpenter: KarpenterSpec, cluster: EksFacts, clusterIdentity: Identity): Identity {
  return karpenter.identity ?? (runsOnFargate(karpenter, cluster) ? "irsa" : clusterIdentity);
}

/** The node groups that the controller's selector admits. A label that Kubernetes or EKS sets is taken to match. */
export function candidateGroups({ nodeSelector }: KarpenterSpec, { capacity }: EksFacts): NodeGroupFacts[] {
  const wanted = Object.entries(nodeSelector).filter(
    ([key]) => !/(^|\.)(kubernetes\.io|k8s\.io|amazonaws\.com)\//.test(key),
  );
  return Object.values(capacity?.nodeGroups ?? {}).filter(
    ({ labels, isWindows }) =>
      !isWindows && (hasToken([labels, nodeSelector]) || wanted.every(([key, value]) => labels[key] === value)),
  );
}

/** The controller's tolerations: the user's, and those of the tainted groups when the others cannot hold it. */
export function controllerTolerations(karpenter: KarpenterSpec, cluster: EksFacts): Toleration[] {
  const tolerations = [CRITICAL_ADDONS, ...karpenter.tolerations];
  const barriers = ({ taints }: NodeGroupFacts): Taint[] =>
    taints.filter((taint) => taint.effect !== "PreferNoSchedule" && !tolerates(tolerations, taint));
  const size = ({ desired }: NodeGroupFacts): number => (isToken(desired) ? 1 : desired);

  const groups = candidateGroups(karpenter, cluster).filter((group) => size(group) > 0);
  const open = groups.filter((group) => barriers(group).length === 0).reduce((sum, group) => sum + size(group), 0);
  const { replicas } = controllerReplicas(karpenter);
  if (open >= (isToken(replicas) ? 2 : replicas)) return tolerations;
  for (const group of groups) tolerations.push(...barriers(group).map(tolerationFor));
  return tolerations;
}
