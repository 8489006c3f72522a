import { hasToken } from "../core/tokens";
import type { NodeGroupFacts } from "../aws/eks/facts";
import type { NodePoolSpec as GkePoolSpec } from "../gcp/gke/node-pool";
import type { KarpenterSpec } from "../karpenter/schema";

/** A node group or pool, as far as a `nodeSelector` goes. */
export interface NodeSource {
  readonly labels: Readonly<Record<string, string>>;
  /** Settings that may give a node more labels. Any label that they mention is taken to match. */
  readonly labelledBy?: unknown;
}

/** Labels that Kubernetes, a cloud or Karpenter may set. */
const AUTOMATIC = /(^|\.)(kubernetes\.io|k8s\.io|amazonaws\.com|k8s\.aws|karpenter\.sh|google\.com|gke\.io)\//;

export function mayMatch(source: NodeSource, nodeSelector: Readonly<Record<string, unknown>>): boolean {
  if (hasToken([source, nodeSelector])) return true;
  const mentions = JSON.stringify(source.labelledBy ?? "");
  return Object.entries(nodeSelector).every(
    ([key, value]) => value === null || source.labels[key] === value || AUTOMATIC.test(key) || mentions.includes(key),
  );
}

export function eksNodeSources(
  groups: Readonly<Record<string, NodeGroupFacts>>,
  karpenter?: KarpenterSpec,
): NodeSource[] {
  const userData = Object.values(karpenter?.nodeClasses ?? {}).map((nodeClass) => nodeClass.userData ?? "");
  return [
    ...Object.values(groups)
      .filter(({ isWindows }) => !isWindows)
      .map((group) => ({ labels: group.labels, labelledBy: group.userData })),
    ...Object.values(karpenter?.nodePools ?? {}).map(({ template: { metadata, spec } }) => ({
      labels: metadata?.labels ?? {},
      labelledBy: [...userData, ...spec.requirements.map(({ key }) => key).filter((key) => !AUTOMATIC.test(key))],
    })),
  ];
}

export function gkeNodeSources(pools: Readonly<Record<string, GkePoolSpec>>): NodeSource[] {
  // A pool without labels of its own gets "node-pool".
  return Object.entries(pools).map(([name, { nodeLabels }]) => ({
    labels: Object.keys(nodeLabels).length > 0 ? nodeLabels : { "node-pool": name },
  }));
}
