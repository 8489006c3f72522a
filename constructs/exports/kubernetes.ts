import type * as z from "zod";
import type { ItemOf } from "../core";
import type { toleration } from "../kubernetes/fields";
import type { ManifestsProps } from "../kubernetes/helm/release.construct";

export { HelmRelease, type HelmReleaseProps } from "../kubernetes/helm/release.construct";
export { Manifests, type ManifestsProps } from "../kubernetes/helm/release.construct";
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

// Names for the nested props that several constructs share, for programs that build them apart.

/** One of the `objects` of `Manifests`. */
export type KubernetesObjectProps = ItemOf<ManifestsProps["objects"]>;
/** One of `tolerations`. */
export type TolerationProps = z.input<typeof toleration>;
