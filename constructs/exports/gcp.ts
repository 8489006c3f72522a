export { GkeCluster, type GkeAutoClusterProps, type GkeClusterProps } from "../gcp/gke/cluster.construct";
export type { IGkeCluster } from "../gcp/gke/cluster-ref.construct";
export type { ExistingGkeClusterProps } from "../gcp/gke/cluster-ref.construct";
export { GkeNodePool, type GkeNodePoolProps } from "../gcp/gke/node-pool.construct";
export type { GoogleGrant } from "../gcp/gke/workload-identity";
export { GkeAddon, type GkeAddonProps } from "../addons/gke-addon.construct";
export { GkeWorkloadRole, type GkeWorkloadRoleProps } from "../addons/workload-roles/gke-workload-role.construct";
export { connectToGke, type GkeConnectionOptions } from "../gcp/gke/connection.construct";
export type * from "../gcp/gke/props";
