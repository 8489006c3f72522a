import type { VpcSpec } from "./schema";

/** What synth knows of a network that Keelson makes. */
export interface NetworkFacts {
  readonly zones: readonly string[];
  /** All tags of the private subnets, and of the public ones, but for `Name`. */
  readonly privateSubnetTags: Readonly<Record<string, string>>;
  readonly publicSubnetTags: Readonly<Record<string, string>>;
}

/** The tag that marks, on a network that Keelson makes, the subnets for Karpenter's nodes. */
export function discoveryTags(clusterName: string): Record<string, string> {
  return { "karpenter.sh/discovery": clusterName };
}

export function networkFacts(vpc: VpcSpec): NetworkFacts {
  // On a public subnet, the discovery tag would have Karpenter launch nodes that cannot reach the cluster.
  const { "karpenter.sh/discovery": discovery, Name, ...shared } = vpc.tags;
  return {
    zones: vpc.zones,
    privateSubnetTags: {
      ...shared,
      ...discoveryTags(vpc.name),
      "kubernetes.io/role/internal-elb": "1",
      ...vpc.privateSubnetTags,
    },
    publicSubnetTags: { ...shared, "kubernetes.io/role/elb": "1", ...vpc.publicSubnetTags },
  };
}
