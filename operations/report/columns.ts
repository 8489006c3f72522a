// The table of the fleet, which the terminal and the page both show.
import { dollars } from "../capacity/money";
import type { ClusterReport } from ".";

/** By heading, a cluster's entries in that column. */
const COLUMNS: Readonly<Record<string, (cluster: ClusterReport) => readonly string[]>> = {
  Kind: ({ kind, existing }) => [existing && kind !== "kubernetes" ? `${kind}, existing` : kind],
  Location: ({ location }) => (location ? [location] : []),
  Version: ({ kubernetesVersion, releaseChannel }) =>
    [kubernetesVersion ?? (releaseChannel ? `${releaseChannel.toLowerCase()} channel` : [])].flat(),
  "Support ends": ({ support }) => (support ? [support.standardEnds, `extended ${support.extendedEnds}`] : []),
  Wave: ({ wave }) => (wave === null ? [] : [String(wave)]),
  Pools: ({ pools }) => pools.map(({ name }) => name),
  "Add-ons": ({ addons, karpenter }) => [
    ...(karpenter ? [`karpenter ${karpenter.version}`] : []),
    ...addons.map(({ name, version }) => `${name} ${version}`),
  ],
  Stacks: ({ stacks, workspaces }) => (workspaces.length > 0 ? [] : stacks),
  Workspaces: ({ workspaces }) => workspaces,
  "Fixed/month": ({ fixedCosts, fixedMonthlyCost }) => {
    if (fixedMonthlyCost === 0) return [];
    return [`${fixedCosts.some(({ monthly }) => monthly === null) ? "over " : ""}${dollars(fixedMonthlyCost)}`];
  },
};

/** The headings, and for each cluster its cells, of the columns in which any cluster has something. */
export function fleetTable(clusters: readonly ClusterReport[]): { headings: string[]; rows: (readonly string[])[][] } {
  const used = Object.entries(COLUMNS).filter(([, cell]) => clusters.some((cluster) => cell(cluster).length > 0));
  return {
    headings: used.map(([heading]) => heading),
    rows: clusters.map((cluster) => used.map(([, cell]) => cell(cluster))),
  };
}
