export { HelmRelease, type HelmReleaseProps } from "../kubernetes/helm/release.construct";
export { Manifests, type ManifestsProps } from "../kubernetes/helm/manifests.construct";
export { ReleaseRecovery, type ReleaseRecoveryProps } from "../kubernetes/recovery/release-recovery.construct";
export { ClusterApi, type ClusterApiProps } from "../cluster-api/cluster-api.construct";
export {
  ClusterCreateWorkflow,
  type ClusterCreateWorkflowProps,
} from "../cluster-api/workflows/create-workflow.construct";
export {
  ClusterDeleteWorkflow,
  type ClusterDeleteWorkflowProps,
} from "../cluster-api/workflows/delete-workflow.construct";
export { ClusterRequest, type ClusterRequestProps } from "../cluster-api/workflows/request.construct";
export {
  ClusterStatusReporter,
  type ClusterStatusReporterProps,
} from "../cluster-api/workflows/status-reporter.construct";
export { Addon, type AddonProps } from "../addons/addon.construct";
export { ArgoCdProject, type ArgoCdProjectProps } from "../addons/argo-cd/project.construct";
export type { ClusterProviders } from "../kubernetes/connection.construct";
export type * from "../kubernetes/props";
