// How many addresses a cluster's nodes take. A pool with a token in its size counts for nothing.
import { hasToken, type Path } from "../../../core";
import { gkeFactsOf, poolZoneCount, type GkeSpec } from "../schema";
import { DEFAULT_PODS_PER_NODE, initialPerZone, SURGE_DEFAULTS, type GkePoolSpec } from "../node-pool";
import { knownRanges, additionalPodRanges, POD_RANGE, type RangeUse } from "../network";

/** `least` is what the first apply makes; `most` is every pool at its maximum while one is upgraded. */
type Extent = "least" | "most";

interface Shortage {
  readonly path: Path;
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

export function shortages(spec: GkeSpec, extent: Extent): Shortage[] {
  if (spec.autopilot) return [];
  return knownRanges(spec.network).flatMap(({ use: purpose, key, isAdditional, path, text, range }) => {
    const use = USES[purpose];
    if (use === undefined) return [];
    // GKE may put a pool that names no range in any of them, so only a pool that names one is held to it.
    const isChosen = purpose === "pods" && additionalPodRanges(spec.network).length > 0;
    const name = isAdditional ? key : POD_RANGE;
    const pools = Object.values(spec.nodePools).filter(({ podRange }) => !isChosen || podRange === name);
    // GKE's temporary pool has a node in each zone, and is gone before the others come.
    const temporary = isAdditional ? 0 : (gkeFactsOf(spec).zoneCount ?? 1) * use.perNode(DEFAULT_PODS_PER_NODE);
    const taken = (at: Extent): number => Math.max(temporary, addressesTaken(spec, pools, at, use));
    const needed = taken(extent);
    const usable = Math.max(0, range.size - use.reserved);
    const prefix = 32 - Math.ceil(Math.log2(taken("most") + use.reserved));
    return needed > usable ? [{ path, text, needed, usable, fix: `Use a /${prefix} or larger${use.advice}.` }] : [];
  });
}

function addressesTaken(spec: GkeSpec, pools: readonly GkePoolSpec[], extent: Extent, { perNode }: Use): number {
  const facts = gkeFactsOf(spec);
  let steady = 0;
  let upgrading = 0;
  for (const pool of pools) {
    const zones = poolZoneCount(pool, facts);
    if (zones === undefined || hasToken([pool.count, pool.autoscaling, pool.maxPodsPerNode, pool.upgrade])) continue;
    const share = perNode(pool.maxPodsPerNode ?? DEFAULT_PODS_PER_NODE);
    const nodes = nodesOf(pool, zones, extent);
    steady += nodes * share;
    if (extent === "most") upgrading = Math.max(upgrading, extraNodes(pool, nodes) * share);
  }
  return steady + upgrading;
}

function nodesOf({ count = 0, autoscaling }: GkePoolSpec, zones: number, extent: Extent): number {
  if (autoscaling === undefined) return count;
  return extent === "most" ? autoscaling.max : initialPerZone(autoscaling, zones) * zones;
}

/** A surge goes through the zones one at a time. */
function extraNodes({ upgrade }: GkePoolSpec, nodes: number): number {
  return upgrade.blueGreen ? nodes : Math.min(nodes, upgrade.maxSurge ?? SURGE_DEFAULTS.maxSurge);
}
