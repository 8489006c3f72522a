// Names for the nested props of `GkeCluster`, for programs that build them apart.
import type { EntryOf } from "../../core/props";
import type { GkeClusterProps } from "./cluster.construct";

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
