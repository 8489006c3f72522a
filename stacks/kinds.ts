import type { Prices } from "../constructs/aws/prices";
import { getOrInsert, unlessEmpty } from "../constructs/core";
import type { EksClusterSpec } from "./eks/schema";
import type { ClusterKind, FleetCluster, ResolvedFleetCluster } from "./fleet/cluster-kind";
import type { GkeClusterSpec } from "./gke/schema";
import type { KubernetesClusterSpec } from "./kubernetes/schema";

export type ClusterSpec = EksClusterSpec | GkeClusterSpec | KubernetesClusterSpec;
export type KindName = ClusterSpec["kind"];

/** Each kind's schemas and rules are loaded when a cluster first needs them. */
export const KINDS: Record<KindName, () => ClusterKind<ClusterSpec>> = {
  eks: () => (require("./eks/schema") as typeof import("./eks/schema")).eksKind,
  gke: () => (require("./gke/schema") as typeof import("./gke/schema")).gkeKind,
  kubernetes: () => (require("./kubernetes/schema") as typeof import("./kubernetes/schema")).kubernetesKind,
};

const resolved = new WeakMap<ClusterSpec, ResolvedFleetCluster<ClusterSpec>>();

/** A cluster with all that Keelson derives of it. At the built-in prices, that is worked out once. */
export function resolveFleetCluster(
  cluster: FleetCluster<ClusterSpec>,
  prices: Prices = {},
): ResolvedFleetCluster<ClusterSpec> {
  const kind = KINDS[cluster.spec.kind]();
  if (unlessEmpty(prices)) return kind.resolve(cluster, prices);
  return getOrInsert(resolved, cluster.spec, () => kind.resolve(cluster));
}
