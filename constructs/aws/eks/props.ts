// Names for the nested props of `EksCluster`, for programs that build them apart.
import type * as z from "zod";
import type { EntryOf } from "../../core/props";
import type { existingNetworkSchema, newNetworkSchema } from "../vpc/schema";
import type { EksClusterProps } from "./cluster.construct";

/** A network that Keelson makes. */
export type NewNetworkProps = z.input<typeof newNetworkSchema>;
/** A network that you have. */
export type ExistingNetworkProps = z.input<typeof existingNetworkSchema>;
/** An entry of `nodeGroups`. */
export type NodeGroupProps = EntryOf<EksClusterProps["nodeGroups"]>;
/** An entry of `fargateProfiles`. */
export type FargateProfileProps = EntryOf<EksClusterProps["fargateProfiles"]>;
/** An entry of `eksAddons`. */
export type EksAddonProps = Exclude<EntryOf<EksClusterProps["eksAddons"]>, false>;
/** An entry of `access`. */
export type AccessEntryProps = EntryOf<EksClusterProps["access"]>;
/** An entry of `identityProviders`. */
export type IdentityProviderProps = EntryOf<EksClusterProps["identityProviders"]>;
/** An entry of `nodeSecurityGroupRules`. */
export type SecurityGroupRuleProps = EntryOf<EksClusterProps["nodeSecurityGroupRules"]>;
/** The prop `endpoint`. */
export type EksEndpointProps = NonNullable<EksClusterProps["endpoint"]>;
/** The prop `logs`. */
export type EksLogsProps = NonNullable<EksClusterProps["logs"]>;
/** The prop `autoMode`. */
export type AutoModeProps = Exclude<EksClusterProps["autoMode"], false | undefined>;
/** The prop `remoteNetworks`. */
export type RemoteNetworksProps = NonNullable<EksClusterProps["remoteNetworks"]>;
