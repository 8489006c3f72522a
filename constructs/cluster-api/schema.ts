// The settings of Cluster API.
import * as z from "zod";
import { addonsSchema } from "../addons";
import { clusterName, templateName } from "./names";
import { templateShape } from "./template";
import { deletionShape, placeShape, statusReportSchema } from "./workflows/schema";

export const clusterTemplateSchema = z.strictObject({
  ...templateShape,
  /** The add-ons of each cluster. Of those that call AWS, only the EBS CSI driver can run there. @default {} */
  addons: addonsSchema.default({}),
});
export type ClusterTemplateSpec = z.output<typeof clusterTemplateSchema>;

export const declaredClusterSchema = z.strictObject({
  /** The entry of `templates` to make the cluster from. */
  template: templateName,
});

export const clusterApiSchema = z.strictObject({
  ...placeShape,
  /** Where the workflows report a cluster's status. Without it, they only log it. */
  statusReport: statusReportSchema.optional(),
  /** Kinds of cluster by name. Each becomes the WorkflowTemplate `create-cluster-NAME`. @default {} */
  templates: z.record(templateName, clusterTemplateSchema).default({}),
  /** Clusters by name, each requested once. Taking one out does not delete it: the delete workflow does. @default {} */
  clusters: z.record(clusterName, declaredClusterSchema).default({}),
  ...deletionShape,
});
export type ClusterApiSpec = z.output<typeof clusterApiSchema>;
