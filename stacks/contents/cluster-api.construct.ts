import type { ClusterApiSpec } from "../../constructs/cluster-api/schema";
import type { Dependency } from "../../constructs/terraform/component.construct";
import type { ClusterStack } from "../cluster-stack.construct";

/** It comes after everything else on the cluster, since any release may be what installs Argo or Cluster API. */
export function addClusterApi(stack: ClusterStack, spec: ClusterApiSpec, dependsOn: readonly Dependency[]): void {
  const { ClusterApi } =
    require("../../constructs/cluster-api/cluster-api.construct") as typeof import("../../constructs/cluster-api/cluster-api.construct");
  new ClusterApi(stack.checked, "cluster-api", { ...stack.bind(spec), dependsOn });
}
