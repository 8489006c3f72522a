// The address plan. Its ranges are in users' networks: never change the method.
import { formatRange, parseRange, subrange } from "../../core/cidr";
import { isToken, known } from "../../core/tokens";
import { hasPublicSubnets, type NewNetworkSpec } from "./schema";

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
