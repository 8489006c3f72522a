import { isAddon } from "../../constructs/addons/installable";
import { capacityOf } from "../../stacks/capacity";
import type { FleetInput } from "../../stacks/fleet/input";
import { resolveFleetCluster } from "../../stacks/kinds";
import { outlineOf, shownText, type ClusterOutline } from "../../stacks/outline";
import { costOf, openFleet, poolsOf, priceNotes, pricesFor, type ClusterCost, type PriceOptions } from "../capacity";
import type { PoolCapacity } from "../capacity/pools";

/** One cluster of a report. */
export interface ClusterReport extends ClusterOutline, ClusterCost {
  /** Its node groups and pools. */
  readonly pools: readonly PoolCapacity[];
  /** Its add-ons from the catalogue, with their charts' versions. */
  readonly addons: readonly { readonly name: string; readonly version: string }[];
}

/** What `report` found. It holds names, versions, ranges and prices, and no chart value, user data or policy. */
export interface FleetReport {
  /** The clusters, in the file's order. */
  readonly clusters: readonly ClusterReport[];
  /** Where the prices are from. */
  readonly notes: readonly string[];
}

/** Describes a fleet's clusters, for a table or for `reportPage`. Throws `KeelsonError` for bad input. */
export async function report(fleet: string | FleetInput, options: PriceOptions = {}): Promise<FleetReport> {
  const { clusters } = openFleet(fleet, options.only);
  const prices = await pricesFor(clusters, options);
  return {
    clusters: clusters.map((cluster) => {
      const found = capacityOf(cluster, prices);
      return {
        ...outlineOf(cluster),
        ...costOf(cluster.name, found),
        pools: poolsOf(cluster, found, prices),
        addons: resolveFleetCluster(cluster)
          .resolved.installed.filter(isAddon)
          .map(({ definition, plan }) => ({
            name: definition.name,
            version: shownText(plan.chart.version),
          })),
      };
    }),
    notes: priceNotes(clusters, prices),
  };
}
