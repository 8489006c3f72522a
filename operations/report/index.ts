import { count } from "../../constructs/core";
import { capacityOf, type ClusterCapacity } from "../../stacks/capacity";
import type { FleetInput } from "../../stacks/fleet/input";
import { installedOn, outlineOf, type ClusterOutline, type InstalledOutline } from "../../stacks/outline";
import {
  assess,
  costOf,
  openFleet,
  poolsOf,
  priceNotes,
  pricesFor,
  workloadsAt,
  type CapacityOptions,
  type ClusterCost,
} from "../capacity";
import type { ClusterPacking } from "../capacity/packing";
import { dollars, knownCost, type PoolCapacity } from "../capacity/pools";

/** One cluster of a report. */
export interface ClusterReport extends ClusterOutline, ClusterCost {
  /** Its node groups and pools. */
  readonly pools: readonly PoolCapacity[];
  /** Its add-ons from the catalogue, with their charts' versions. */
  readonly addons: readonly { readonly name: string; readonly version: string }[];
  /** All that Keelson puts on it. */
  readonly installed: readonly InstalledOutline[];
  /** The nodes that its own pods and the workloads need. */
  readonly packing: ClusterPacking;
}

/** What `report` found. It holds names, versions, ranges and prices, and no chart value, user data or policy. */
export interface FleetReport {
  /** The clusters, in the file's order. */
  readonly clusters: readonly ClusterReport[];
  /** Where the prices are from, and what the packing leaves out. */
  readonly notes: readonly string[];
}

/** A retired cluster is listed until it leaves the file, and has nothing that runs or costs. */
const RETIRED: ClusterCapacity = {
  providers: [],
  isComplete: true,
  fixedCosts: [],
  hasAutoscaler: false,
  ownPods: () => ({ pods: [], unsized: [] }),
};

/** Describes a fleet's clusters, for a table or for `reportPage`. Throws `KeelsonError` for bad input. */
export async function report(fleet: string | FleetInput, options: CapacityOptions = {}): Promise<FleetReport> {
  const { clusters } = openFleet(fleet, options.only);
  const workloads = workloadsAt(options.workloads);
  const running = clusters.filter(({ spec }) => !spec.retired);
  const prices = await pricesFor(running, options);
  const notes = new Set(priceNotes(running, prices));
  const reports = clusters.map((cluster): ClusterReport => {
    const { retired } = cluster.spec;
    const found = retired ? RETIRED : capacityOf(cluster, prices);
    const { packing, notes: ofPacking } = assess(cluster, found, retired ? [] : workloads);
    for (const note of ofPacking) notes.add(note);
    const installed = retired ? [] : installedOn(cluster);
    return {
      ...outlineOf(cluster),
      ...costOf(cluster.name, found),
      // Auto Mode's built-in pools have no names to list when a variable gives them.
      pools: poolsOf(cluster, found, prices).filter(({ name }) => !name.includes(" ")),
      addons: installed.filter(({ kind }) => kind === "add-on").map(({ name, version = "" }) => ({ name, version })),
      installed,
      packing,
    };
  });
  return { clusters: reports, notes: [...notes] };
}

// The table of the fleet, which the terminal and the page both show.

export interface Column {
  readonly heading: string;
  /** A cluster's entries. */
  cell(cluster: ClusterReport): readonly string[];
  /** What a column of figures is sorted by. */
  amount?(cluster: ClusterReport): number | null;
  /** Whether a cluster's entries call for attention. */
  isAlarming?(cluster: ClusterReport): boolean;
  /** Whether the page has it in each cluster's own section instead. */
  readonly isDetail?: boolean;
}

export const PAST_SUPPORT = { standard: [], extended: ["past standard support"], ended: ["no longer supported"] };

const COLUMNS: readonly Column[] = [
  {
    heading: "Kind",
    cell: ({ kind, existing, traits }) => [existing && kind !== "kubernetes" ? `${kind}, existing` : kind, ...traits],
  },
  { heading: "Location", cell: ({ location }) => (location ? [location] : []) },
  {
    heading: "Version",
    cell: ({ kubernetesVersion, releaseChannel }) =>
      [kubernetesVersion ?? (releaseChannel ? `${releaseChannel.toLowerCase()} channel` : [])].flat(),
  },
  {
    heading: "Support ends",
    cell: ({ support, supportStatus = "standard" }) => [
      ...(support ? [support.standardEnds] : []),
      ...(support?.extendedEnds ? [`extended ${support.extendedEnds}`] : []),
      ...PAST_SUPPORT[supportStatus],
    ],
    isAlarming: ({ supportStatus = "standard" }) => supportStatus !== "standard",
  },
  { heading: "Wave", cell: ({ wave }) => [String(wave)], amount: ({ wave }) => wave },
  {
    heading: "Fixed/month",
    cell: (cluster) =>
      knownCost(cluster) === 0
        ? []
        : [`${cluster.fixedMonthlyCost === null ? "over " : ""}${dollars(knownCost(cluster))}`],
    amount: (cluster) => knownCost(cluster) || null,
  },
  {
    heading: "Expected/month",
    cell: (cluster) => {
      const [cost, { unplaced }] = [expectedCost(cluster), cluster.packing];
      const pending = unplaced.reduce((sum, { pods, schedulable }) => sum + (schedulable === null ? 0 : pods), 0);
      return [...(cost ? [dollars(cost)] : []), ...(pending > 0 ? [`${count(pending, "pod")} pending`] : [])];
    },
    amount: expectedCost,
    isAlarming: ({ packing }) => packing.unplaced.some(({ schedulable }) => schedulable !== null),
  },
  {
    heading: "Pools",
    cell: ({ pools, fargateProfiles = [] }) => [
      ...pools.map(({ name }) => name),
      ...fargateProfiles.map(({ name }) => `${name} (Fargate)`),
    ],
  },
  {
    heading: "Installed",
    cell: ({ installed }) => installed.map(({ kind, name, version }) => `${name} ${version ?? `(${kind})`}`),
  },
  { heading: "Stacks", cell: ({ stacks, workspaces }) => (workspaces.length > 0 ? [] : stacks), isDetail: true },
  { heading: "Workspaces", cell: ({ workspaces }) => workspaces, isDetail: true },
];

/** On a cluster that Keelson did not make, only the nodes that it adds. */
function expectedCost({ existing, packing }: ClusterReport): number | null {
  return (existing ? packing.monthlyCost : packing.totalMonthlyCost) || null;
}

/** The columns in which any cluster has something. */
export function columnsFor(clusters: readonly ClusterReport[]): Column[] {
  return COLUMNS.filter(({ cell }) => clusters.some((cluster) => cell(cluster).length > 0));
}
