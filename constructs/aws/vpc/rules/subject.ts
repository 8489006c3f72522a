import { isToken, type Path } from "../../../core";
import type { NewNetworkSpec } from "../schema";
import { parentKey, subnetRange, tiersOf, type Tier } from "../subnets";

export interface NetworkSubject {
  readonly network: NewNetworkSpec;
  readonly region?: string;
}

interface PlannedSubnet {
  readonly zone: string;
  readonly tier: Tier;
  readonly range: string;
  /** Whether the user wrote the range. */
  readonly isGiven: boolean;
  /** The setting that the range comes from. */
  readonly path: Path;
}

/** The subnets whose ranges are known, the derived ones first. */
export function subnetsOf(network: NewNetworkSpec): PlannedSubnet[] {
  return network.zones
    .flatMap((zone, position) =>
      tiersOf(network).flatMap((tier) => {
        const range = subnetRange(network, tier, position);
        if (range === undefined || isToken(range) || network.zones.indexOf(zone) < position) return [];
        const isGiven = network.subnets[zone]?.[tier] !== undefined;
        return [{ zone, tier, range, isGiven, path: isGiven ? ["subnets", zone, tier] : [parentKey(tier)] }];
      }),
    )
    .sort((a, b) => Number(a.isGiven) - Number(b.isGiven));
}
