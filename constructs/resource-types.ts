// The list of the features' resource types. A new type goes into its feature's file; a new file gets a line here.
import { addonTypes } from "./addons/resource-types";
import { eksNetworkingTypes, eksTypes } from "./aws/eks/resource-types";
import { iamTypes } from "./aws/iam/resource-types";
import { queueTypes } from "./aws/queue/resource-types";
import { awsTypes } from "./aws/resource-types";
import { vpcTypes } from "./aws/vpc/resource-types";
import { clusterApiTypes } from "./cluster-api/resource-types";
import { gkeTypes } from "./gcp/gke/resource-types";
import { karpenterTypes } from "./karpenter/resource-types";
import { kubernetesTypes, type ResourceTypes } from "./kubernetes/resource-types";

/** A feature comes before those that it builds on, since it may know more of their types. */
export const RESOURCE_TYPES: readonly ResourceTypes[] = [
  clusterApiTypes,
  addonTypes,
  karpenterTypes,
  gkeTypes,
  eksTypes,
  eksNetworkingTypes,
  vpcTypes,
  queueTypes,
  iamTypes,
  awsTypes,
  kubernetesTypes,
];
