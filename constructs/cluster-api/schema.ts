// The settings of Cluster API, which stand here because a cluster template takes its add-ons from the catalogue.
import * as z from "zod";
import type { Installation } from "./installations";
import { clusterName, NAME_MARK, templateName } from "./names";
import { statusReportSchema, deletionShape, placeShape } from "./workflows/schema";
import { templateShape } from "./template";
import type { Mirrors } from "../kubernetes/mirrors";
import { addonsSchema, chosenAddons } from "../addons";
import { planAddon, tolerationsForGroups, type ChosenAddon, type KnownCluster } from "../addons/plan";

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

/** A cluster of this template, as an add-on sees it. */
export function clusterOf(template: ClusterTemplateSpec): KnownCluster {
  return {
    platform: "aws",
    name: NAME_MARK,
    region: template.region,
    kubernetesVersion: template.kubernetesVersion,
    existing: false,
    addons: addonsOf(template).map(({ definition }) => definition.name),
    tolerations: tolerationsForGroups(Object.values(template.machinePools).map(({ taints }) => taints)),
  };
}

export function addonsOf(template: ClusterTemplateSpec): ChosenAddon[] {
  return chosenAddons(template.addons, "aws");
}

/** The CSI driver with what it needs, which others' volumes wait for, and then the rest. */
export function addonInstallations(
  template: ClusterTemplateSpec,
  images: Mirrors["images"],
): { storage: Installation[]; others: Installation[] } {
  const cluster = clusterOf(template);
  const addons = addonsOf(template);
  const forStorage = addons
    .filter(({ definition }) => definition.usesInstanceProfile)
    .flatMap(({ definition, settings }) => [definition, ...(definition.requires?.(settings) ?? [])]);
  const installation = (addon: ChosenAddon): Installation => {
    const { chart, releaseName, namespace, values } = planAddon(addon, cluster, { mirrors: { images } });
    const { repository, version } = chart;
    const { definition, settings } = addon;
    return {
      name: definition.name,
      releaseName,
      namespace,
      repository,
      chart: chart.name,
      version,
      values,
      wait: true,
      timeout: settings.timeout,
    };
  };
  return {
    storage: addons.filter(({ definition }) => forStorage.includes(definition)).map(installation),
    others: addons.filter(({ definition }) => !forStorage.includes(definition)).map(installation),
  };
}
