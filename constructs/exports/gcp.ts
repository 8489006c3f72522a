export { GkeCluster, type GkeClusterProps } from "../gcp/gke/cluster.construct";
export type { IGkeCluster } from "../gcp/gke/cluster-ref.construct";
export type { ExistingGkeClusterProps } from "../gcp/gke/cluster-ref.construct";
export { GkeNodePool, type GkeNodePoolProps } from "../gcp/gke/node-pool.construct";
