import * as z from "zod";
import { policyArn, policyStatement, roleArn, roleName } from "../aws/fields";
import { freeMap, literalName, someText, timeout, wholeNumber } from "../core";
import { serviceAccountEmail } from "../gcp/fields";
import { labels, namespaceName, objectName, toleration } from "../kubernetes/fields";
import { releaseKey } from "../kubernetes/helm/schema";
import { argoCd } from "./catalogue/argo-cd";
import type { ChosenAddon } from "./plan";

export const delivery = z.enum(["helm", "argo-cd"]);
export type Delivery = z.output<typeof delivery>;

export const serviceAccountSchema = z.strictObject({
  /** The service account's name. Defaults to the add-on's usual one, or to the workload role's key. */
  name: objectName.optional(),
  /** Whether something else makes the service account. An add-on under IRSA then keeps the role that it is annotated with. @default false */
  existing: z.boolean().default(false),
});

/** The settings that every add-on takes. */
export const addonShape = {
  /** The chart's version. Defaults to the pinned one. */
  version: someText.optional(),
  /** The namespace to install in. The role's trust follows it. Defaults to the add-on's usual one. */
  namespace: namespaceName.optional(),
  /** The name of the Helm release or the Application. Name an earlier release to go on with it. Defaults to the add-on's name. */
  releaseName: releaseKey.optional(),
  /** Chart values, merged in after those that Keelson derives. @default {} */
  values: freeMap.default({}),
  /** Values that Keelson would derive, and that keep the chart's default instead. Name each as `helm --set` does. @default [] */
  chartDefaults: z.array(literalName(/^[^.]/, "a value's name", 'Write one such as "image.tag".')).default([]),
  /** Labels of the nodes that its controllers may run on. */
  nodeSelector: labels.optional(),
  /** Taints that its controllers tolerate. Defaults to those of the node groups when all of them are tainted. */
  tolerations: z.array(toleration).optional(),
  /** How the chart reaches the cluster. Defaults to the cluster's `delivery`. */
  delivery: delivery.optional(),
  /** Whether Argo CD uninstalls it when its Application is deleted. Turn it off before a move to Helm. @default true */
  cascadeDelete: z.boolean().default(true),
  /** Whether to take over a copy that was installed by hand, keeping it running. @default false */
  adopt: z.boolean().default(false),
  /** How long Helm waits for it. @default "10m" */
  timeout: timeout.default("10m"),
  /** The service account that it runs as. */
  serviceAccount: serviceAccountSchema.prefault({}),
  /** How it gets AWS credentials. With `none`, Keelson arranges none, on GKE either. Defaults to the cluster's `identity`. */
  identity: z.enum(["pod-identity", "irsa", "none"]).optional(),
  /** A role that exists already, to use as it is instead of a new one. */
  roleArn: roleArn.optional(),
  /** On GKE, a Google service account that exists already, to use as it is instead of a new one. */
  googleServiceAccount: serviceAccountEmail.optional(),
  /** The new role's name. Defaults to one made of the cluster, its region and the add-on. */
  roleName: roleName.optional(),
  /** The ARN of a permissions boundary for the new role. */
  permissionsBoundary: policyArn.optional(),
  /** More statements for the new role's policy. @default [] */
  statements: z.array(policyStatement).default([]),
};
export type AddonSettings = z.output<z.ZodObject<typeof addonShape>>;

export type AddonSchema<Shape extends z.ZodRawShape> = z.ZodObject<typeof addonShape & Shape, z.core.$strict>;

/** The schema of one add-on's settings: those of every add-on, and its own. */
export function addonSchema<Shape extends z.ZodRawShape>({
  options,
}: {
  readonly options?: Shape;
}): AddonSchema<Shape> {
  return z.strictObject({ ...addonShape, ...options }) as AddonSchema<Shape>;
}

export const argoCdSchema = z.strictObject({
  /** The namespace that Argo CD runs in. Defaults to that of the `argo-cd` add-on, or `argocd`. */
  namespace: namespaceName.optional(),
  /** The name of the AppProject that holds the add-ons. @default "keelson" */
  project: objectName.default("keelson"),
  /** Whether Terraform creates the Applications, or synth writes them as YAML files for you to keep in git. @default "cluster" */
  output: z.enum(["cluster", "files"]).default("cluster"),
  /** Whether Argo CD syncs by itself. Without it, nothing is installed until someone syncs. @default true */
  autoSync: z.boolean().default(true),
  /** Whether a sync deletes objects that have left the chart. @default true */
  prune: z.boolean().default(true),
  /** Whether changes made by hand are undone. @default true */
  selfHeal: z.boolean().default(true),
  /** How often a failed sync is tried again, with pauses that grow to three minutes. @default 10 */
  retries: wholeNumber(0).default(10),
});
export type ArgoCdSpec = z.output<typeof argoCdSchema>;

export function deliveryOf({ definition, settings }: ChosenAddon, clusterDelivery: Delivery): Delivery {
  return settings.delivery ?? (definition.helmOnly ? "helm" : clusterDelivery);
}

export function argoCdNamespace(spec: { argoCd: ArgoCdSpec; addons: { "argo-cd"?: { namespace?: string } } }): string {
  return spec.argoCd.namespace ?? spec.addons["argo-cd"]?.namespace ?? argoCd.namespace;
}
