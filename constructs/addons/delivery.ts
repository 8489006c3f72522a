import * as z from "zod";
import { wholeNumber } from "../core/fields";
import { namespaceName, objectName } from "../kubernetes/fields";
import { argoCd } from "./catalogue/argo-cd";
import type { ChosenAddon } from "./plan";
import type { Delivery } from "./settings";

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
