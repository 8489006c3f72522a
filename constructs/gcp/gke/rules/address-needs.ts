// How many addresses a cluster's nodes take. A pool with a token in its size counts for nothing.
import { hasToken } from "../../../core/tokens";
import { factsOf, poolZoneCount, type ClusterSpec } from "../schema";
import { DEFAULT_PODS_PER_NODE, initialPerZone, SURGE_DEFAULTS, type NodePoolSpec } from "../node-pool";
import { knownRanges, type RangeUse } from "../network";

/** `least` is what the first apply makes; `most` is every pool at its maximum while one is upgraded. */
type Extent = "least" | "most";

interface Shortage {
  readonly key: string;
  readonly text: string;
  readonly needed: number;
  readonly usable: number;
  readonly fix: string;
}

/** What nodes take from one range. */
interface Use {
  /** The addresses that Google keeps. */
  readonly reserved: number;
  readonly advice: string;
  perNode(maxPods: number): number;
}

const USES: Partial<Record<RangeUse, Use>> = {
  nodes: { reserved: 4, advice: "", perNode: () => 1 },
  pods: {
    reserved: 0,
    advice: ', or lower "maxPodsPerNode": a node takes at least two addresses for each pod, 256 by default',
    perNode: (maxPods) => 2 ** Math.ceil(Math.log2(2 * maxPods)),
  },
};

export function shortages(spec: ClusterSpec, extent: Extent): Shortage[] {
  return knownRanges(spec.network).flatMap(({ use: purpose, key, text, range }) => {
    const use = USES[purpose];
    if (use === undefined) return [];
    const needed = addressesTaken(spec, extent, use);
    const usable = Math.max(0, range.size - use.reserved);
    const prefix = 32 - Math.ceil(Math.log2(addressesTaken(spec, "most", use) + use.reserved));
    return needed > usable ? [{ key, text, needed, usable, fix: `Use a /${prefix} or larger${use.advice}.` }] : [];
  });
}

function addressesTaken(spec: ClusterSpec, extent: Extent, { perNode }: Use): number {
  const facts = factsOf(spec);
  let steady = 0;
  let upgrading = 0;
  for (const pool of Object.values(spec.nodePools)) {
    const zones = poolZoneCount(pool, facts);
    if (zones === undefined || hasToken([pool.count, pool.autoscaling, pool.maxPodsPerNode, pool.upgrade])) continue;
    const share = perNode(pool.maxPodsPerNode ?? DEFAULT_PODS_PER_NODE);
    const nodes = nodesOf(pool, zones, extent);
    steady += nodes * share;
    if (extent === "most") upgrading = Math.max(upgrading, extraNodes(pool, nodes) * share);
  }
  // GKE's temporary pool has a node in each zone, and is gone before the others come.
  return Math.max(steady + upgrading, (facts.zoneCount ?? 1) * perNode(DEFAULT_PODS_PER_NODE));
}

function nodesOf({ count = 0, autoscaling }: NodePoolSpec, zones: number, extent: Extent): number {
  if (autoscaling === undefined) return count;
  return extent === "most" ? autoscaling.max : initialPerZone(autoscaling, zones) * zones;
}

/** A surge goes through the zones one at a time. */
function extraNodes({ upgrade }: NodePoolSpec, nodes: number): number {
  return upgrade.blueGreen ? nodes : Math.min(nodes, upgrade.maxSurge ?? SURGE_DEFAULTS.maxSurge);
}
