// What a cluster's network asks of Karpenter.
import type { EksFacts } from "../aws/eks/facts";
import { discoveryTags } from "../aws/vpc/facts";
import { mapValues, valueAt, type AnyMap } from "../core/maps";
import { hasToken, isToken } from "../core/tokens";
import { awsLabel } from "./model/labels";
import type { NodeClassSpec } from "./node-pools/class-schema";
import type { NodePoolSpec } from "./node-pools/pool-schema";
import type { KarpenterSpec } from "./schema";
import { isAtLeast } from "./versions";

export const HYPERVISOR = awsLabel("instance-hypervisor");

/** The selectors that a node class gets unless it has its own: what Keelson made, it can find. */
export function defaultSelectors({
  facts,
  securityGroupId,
}: {
  readonly facts: EksFacts;
  readonly securityGroupId: string;
}): Pick<NodeClassSpec, "subnetSelectorTerms" | "securityGroupSelectorTerms"> {
  return {
    subnetSelectorTerms: facts.network && [{ tags: discoveryTags(facts.name) }],
    securityGroupSelectorTerms: facts.capacity && [{ id: securityGroupId }],
  };
}

/** Whether the controller avoids a zone that traffic is shifted away from. It follows the cluster, if it can reach ARC. */
export function usesZonalShift({ values, version }: KarpenterSpec, { zonalShift, isolated }: EksFacts): boolean {
  const follows = zonalShift === true && !isolated && !isToken(version) && isAtLeast(version, "1.12.0");
  return Boolean(valueAt(values, ["settings", "enableZonalShift"]) ?? follows);
}

/** The chart's `settings` that follow from the network. */
export function networkSettings(karpenter: KarpenterSpec, cluster: EksFacts): AnyMap {
  return {
    isolatedVPC: cluster.isolated || undefined,
    // A node's first interface is in the wrong subnet for pods, so it must not count towards their limit.
    reservedENIs: cluster.addresses?.customNetworking ? "1" : undefined,
    enableZonalShift: usesZonalShift(karpenter, cluster) || undefined,
  };
}

/**
 * Karpenter's settings for a cluster whose pods take addresses from prefixes. Karpenter would count single addresses, so
 * classes get a `maxPods`, and pools leave out Xen instances, which take no prefixes and could not hold that many.
 */
export function withPrefixes(karpenter: KarpenterSpec, { addresses }: EksFacts): KarpenterSpec {
  const maxPods = addresses?.maxPods;
  if (maxPods === undefined) return karpenter;
  const nodeClasses = mapValues(karpenter.nodeClasses, (nodeClass) =>
    isToken(nodeClass) || isToken(nodeClass.kubelet)
      ? nodeClass
      : { ...nodeClass, kubelet: { ...nodeClass.kubelet, maxPods: nodeClass.kubelet?.maxPods ?? maxPods } },
  );
  return { ...karpenter, nodeClasses, nodePools: mapValues(karpenter.nodePools, withoutXen) };
}

function withoutXen(pool: NodePoolSpec): NodePoolSpec {
  const requirements = valueAt(pool, ["template", "spec", "requirements"]);
  if (!Array.isArray(requirements) || isToken(requirements)) return pool;
  const { template } = pool;
  const keys = template.spec.requirements.map(({ key }) => key);
  if (hasToken(keys) || keys.includes(HYPERVISOR)) return pool;
  const added = [...template.spec.requirements, { key: HYPERVISOR, operator: "NotIn" as const, values: ["xen"] }];
  return { ...pool, template: { ...template, spec: { ...template.spec, requirements: added } } };
}
