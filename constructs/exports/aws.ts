import type * as z from "zod";
import type { EksClusterProps } from "../aws/eks/cluster.construct";
import type { existingNetworkSchema, newNetworkSchema } from "../aws/vpc/schema";
import type { EntryOf, ItemOf } from "../core";
import type { AutoModePoolsProps } from "../karpenter/auto-mode/pools.construct";
import type { KarpenterProps } from "../karpenter/karpenter.construct";

export type { IEksCluster } from "../aws/eks/facts";
export { InterruptionQueue, type InterruptionQueueProps } from "../aws/queue/interruption-queue.construct";
export { Karpenter, type KarpenterProps } from "../karpenter/karpenter.construct";
export type { KarpenterModule, KarpenterModuleConfig, KarpenterModuleInputs } from "../karpenter/module.construct";
export type { ExistingQueueProps, IInterruptionQueue } from "../aws/queue/interruption-queue.construct";
export { EksCluster, type EksClusterProps, type ExistingEksClusterProps } from "../aws/eks/cluster.construct";
export { LateEksAddon, type LateEksAddonProps } from "../aws/eks/addons/eks-addons.construct";
export { Vpc, type VpcProps } from "../aws/vpc/vpc.construct";
export { AwsAddon, type AwsAddonProps } from "../addons/aws-addon.construct";
export { WorkloadRole, type WorkloadRoleProps } from "../addons/workload-roles/workload-role.construct";
export { AutoModePools, type AutoModePoolsProps } from "../karpenter/auto-mode/pools.construct";
export { connectToEks, type EksConnectionOptions } from "../aws/eks/connection.construct";

// Names for the nested props of `EksCluster`, for programs that build them apart.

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

// Names for the nested props of `Karpenter` and `AutoModePools`, for programs that build them apart.

/** An entry of `nodePools`. */
export type NodePoolProps = EntryOf<KarpenterProps["nodePools"]>;
/** One of a pool's `requirements`. */
export type RequirementProps = ItemOf<NodePoolProps["template"]["spec"]["requirements"]>;
/** An entry of `nodeClasses`. */
export type NodeClassProps = EntryOf<KarpenterProps["nodeClasses"]>;
/** An entry of `nodeOverlays`. */
export type NodeOverlayProps = EntryOf<KarpenterProps["nodeOverlays"]>;
/** One of `policyStatements`, or of a workload role's `statements`. */
export type PolicyStatementProps = ItemOf<KarpenterProps["policyStatements"]>;
/** An entry of Auto Mode's `nodePools`. */
export type AutoModePoolProps = EntryOf<AutoModePoolsProps["nodePools"]>;
/** An entry of Auto Mode's `nodeClasses`. */
export type AutoModeClassProps = EntryOf<AutoModePoolsProps["nodeClasses"]>;
