// The address plan. Its ranges are in users' networks: never change the method.
import { formatRange, isToken, known, parseRange, subrange } from "../../core";
import { hasPublicSubnets, type NewNetworkSpec, type VpcSpec } from "./schema";

export const TIERS = ["private", "public", "pods", "controlPlane"] as const;
export type Tier = (typeof TIERS)[number];

/** The zones `a` to `g` have an eighth of the VPC each. The last eighth holds the public and the control plane's subnets. */
export const ZONE_SLOTS = 7;

/** The arguments of Terraform's `cidrsubnet`. */
interface Position {
  readonly bits: number;
  readonly index: number;
}

/** The kinds of subnet that each zone has. */
export function tiersOf(network: NewNetworkSpec): Tier[] {
  const has = {
    private: true,
    public: hasPublicSubnets(network),
    pods: network.podCidr !== undefined,
    controlPlane: network.controlPlaneSubnets,
  };
  return TIERS.filter((tier) => has[tier]);
}

/** The setting whose range holds a tier's subnets. */
export function parentKey(tier: Tier): "cidr" | "podCidr" {
  return tier === "pods" ? "podCidr" : "cidr";
}

export function subnetPosition(tier: Tier, slot: number): Position {
  const firstPublic = ZONE_SLOTS * 8;
  if (tier === "public") return { bits: 6, index: firstPublic + slot };
  // An eighth zone's public subnet is never made, so the control plane's subnets share its place.
  if (tier === "controlPlane") return { bits: 9, index: (firstPublic + ZONE_SLOTS) * 8 + slot };
  return { bits: 3, index: slot };
}

/** A subnet's /64 in the /56 that Amazon gives a VPC. Each tier has room for every zone letter. */
export function ipv6Position(tier: Tier, slot: number): Position {
  return { bits: 8, index: TIERS.indexOf(tier) * 32 + slot };
}

/** A zone's place in the address plan: its letter, or its place in the list when a token hides any zone. */
export function slotOf(allZones: readonly string[], position: number): number {
  return allZones.some(isToken) ? position : "abcdefghijklmnopqrstuvwxyz".indexOf(allZones[position]?.at(-1) ?? "");
}

/** A subnet's IPv4 range, unless a token hides it. */
export function subnetRange(network: NewNetworkSpec, tier: Tier, position: number): string | undefined {
  const given = network.subnets[network.zones[position] ?? ""]?.[tier];
  const parent = known(network[parentKey(tier)]);
  if (given !== undefined || parent === undefined) return given;
  const { bits, index } = subnetPosition(tier, slotOf(network.zones, position));
  return formatRange(subrange(parseRange(parent), bits, index));
}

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
