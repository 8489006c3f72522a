import type { ClusterSpec } from "./schema";
import { isZone, zoneCountOf } from "../fields";
import type { NodePoolSpec } from "./node-pool";

/** What synth knows of a GKE cluster, for its pools. What it does not know is absent. */
export interface GkeFacts {
  readonly location: string;
  /** The zones of a pool that names none. */
  readonly zones?: readonly string[];
  /** How many zones such a pool is in. */
  readonly zoneCount?: number;
  readonly releaseChannel?: string;
}

export function factsOf({ location, zones, releaseChannel }: ClusterSpec): GkeFacts {
  return {
    location,
    zones: zones ?? (isZone(location) ? [location] : undefined),
    zoneCount: zoneCountOf(location, zones),
    releaseChannel,
  };
}

/** How many zones a pool is in, or `undefined` where only Terraform will know. */
export function poolZoneCount(pool: Pick<NodePoolSpec, "zones">, cluster: GkeFacts): number | undefined {
  return pool.zones === undefined ? cluster.zoneCount : zoneCountOf(cluster.location, pool.zones);
}
