export type { IEksCluster } from "../aws/eks/cluster-ref";
export { InterruptionQueue, type InterruptionQueueProps } from "../aws/queue/interruption-queue.construct";
export { Karpenter, type KarpenterProps } from "../karpenter/karpenter.construct";
export type { KarpenterModule, KarpenterModuleConfig, KarpenterModuleInputs } from "../karpenter/module.construct";
export type { ExistingQueueProps, IInterruptionQueue } from "../aws/queue/queue-base.construct";
export { EksCluster, type EksClusterProps, type ExistingEksClusterProps } from "../aws/eks/cluster.construct";
export { Vpc, type VpcProps } from "../aws/vpc/vpc.construct";
export { AwsAddon, type AwsAddonProps } from "../addons/aws-addon.construct";
export { WorkloadRole, type WorkloadRoleProps } from "../addons/workload-roles/workload-role.construct";
