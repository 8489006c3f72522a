import type { ClusterKind } from "./fleet/cluster-kind";
import type { EksClusterSpec } from "./eks/schema";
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
