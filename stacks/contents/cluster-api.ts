import type { AddonsSpec } from "../../constructs/addons";
import { clusterApiSchema, type ClusterApiSpec } from "../../constructs/cluster-api/schema";
import type { Delivery } from "../../constructs/addons/settings";
import { under, type Problem } from "../../constructs/core/problem";
import { checkClusterApi, checkWorkflowController } from "../../constructs/cluster-api/rules";
import { transformShape } from "../fleet/transform";

export const clusterApiShape = {
  /** Makes this a management cluster, with Argo workflows that create and delete AWS clusters through Cluster API. */
  clusterApi: clusterApiSchema.extend(transformShape).optional(),
};

interface ManagementCluster {
  readonly clusterApi?: ClusterApiSpec;
  readonly addons: AddonsSpec;
  readonly delivery: Delivery;
}

/** Paths start at the cluster. Argo Workflows need not be among its add-ons: something else may have installed it. */
export function checkManagementCluster({ clusterApi, addons, delivery }: ManagementCluster): Problem[] {
  if (clusterApi === undefined) return [];
  const argo = addons["argo-workflows"];
  const isApplication = (argo?.delivery ?? delivery) === "argo-cd";
  return [
    ...under(["clusterApi"], checkClusterApi(clusterApi)),
    ...(argo ? checkWorkflowController({ namespace: clusterApi.namespace, argo, isApplication }) : []),
  ];
}
