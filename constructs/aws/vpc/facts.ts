import { hasPublicSubnets, type VpcSpec } from "./schema";

/** What synth knows of a network that Keelson makes. */
export interface NetworkFacts {
  readonly zones: readonly string[];
  readonly hasPodSubnets?: boolean;
  /** All tags of the private subnets, and of the public ones, but for `Name`. Without public subnets, theirs are empty. */
  readonly privateSubnetTags: Readonly<Record<string, string>>;
  readonly publicSubnetTags: Readonly<Record<string, string>>;
}

/** The tag that marks, on a network that Keelson makes, the subnets for Karpenter's nodes. */
export function discoveryTags(clusterName: string): Record<string, string> {
  return { "karpenter.sh/discovery": clusterName };
}

/** The tag by which Auto Mode's node classes find the subnets for pods. */
export function podSubnetTags(clusterName: string): Record<string, string> {
  return { "keelson/pod-subnet": clusterName };
}

/** The tags of every resource. Outside the private subnets, the discovery tag would have Karpenter launch nodes that cannot join. */
export function sharedTags({ tags }: VpcSpec): Record<string, string> {
  const { "karpenter.sh/discovery": discovery, Name, ...shared } = tags;
  return shared;
}

export function networkFacts(vpc: VpcSpec): NetworkFacts {
  const shared = sharedTags(vpc);
  return {
    zones: vpc.zones,
    hasPodSubnets: vpc.podCidr !== undefined,
    privateSubnetTags: {
      ...shared,
      ...discoveryTags(vpc.name),
      "kubernetes.io/role/internal-elb": "1",
      ...vpc.privateSubnetTags,
    },
    publicSubnetTags: hasPublicSubnets(vpc)
      ? { ...shared, "kubernetes.io/role/elb": "1", ...vpc.publicSubnetTags }
      : {},
  };
}
