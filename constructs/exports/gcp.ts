import type { EntryOf } from "../core";
import type { GkeClusterProps } from "../gcp/gke/cluster.construct";

export { GkeCluster, type GkeAutoClusterProps, type GkeClusterProps } from "../gcp/gke/cluster.construct";
export type { IGkeCluster } from "../gcp/gke/cluster-ref.construct";
export type { ExistingGkeClusterProps } from "../gcp/gke/cluster-ref.construct";
export { GkeNodePool, type GkeNodePoolProps } from "../gcp/gke/node-pool.construct";
export type { GoogleGrant } from "../gcp/gke/workload-identity";
export { GkeAddon, type GkeAddonProps } from "../addons/gke-addon.construct";
export { GkeWorkloadRole, type GkeWorkloadRoleProps } from "../addons/workload-roles/gke-workload-role.construct";
export { connectToGke, type GkeConnectionOptions } from "../gcp/gke/connection.construct";

// Names for the nested props of `GkeCluster`, for programs that build them apart.

/** The prop `network`: a new one, or one that you have. */
export type GkeNetworkProps = GkeClusterProps["network"];
/** An entry of `nodePools`. */
export type GkePoolProps = EntryOf<GkeClusterProps["nodePools"]>;
/** The prop `endpoint`. */
export type GkeEndpointProps = NonNullable<GkeClusterProps["endpoint"]>;
/** The prop `maintenance`. */
export type GkeMaintenanceProps = NonNullable<GkeClusterProps["maintenance"]>;
/** The prop `autoProvisioning`. */
export type GkeAutoProvisioningProps = Exclude<GkeClusterProps["autoProvisioning"], false | undefined>;
