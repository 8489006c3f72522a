import * as z from "zod";
import { freeMap, list, literalName, text } from "../../../core/fields";
import { namespaceName, objectName } from "../../../kubernetes/fields";
import { policyStatement, roleArn, tags } from "../../fields";
import { namedPolicies } from "../fields";

export const eksAddonSchema = z.strictObject({
  /** A version; `latest` or `default`, which follow the cluster's version at each plan; or nothing, to keep the one that EKS installed. */
  version: text(
    /^(v\d+\.\d+\.\d+(-[\w.-]+)?|latest|default)$/,
    "an add-on's version",
    'Write one such as "v1.20.4-eksbuild.2", or "latest" or "default".',
  ).optional(),
  /** The add-on's configuration values. `{}` resets them. */
  configuration: freeMap.optional(),
  /** The stack that installs it. In `addons` it comes after Karpenter and the cluster's `addons`. Defaults to `infra`. */
  stack: z.enum(["infra", "addons"]).optional(),
  /** How its pods get their role, or `none` for no role. Defaults to `irsa` beside `roleArn`, and else to the cluster's `identity`. */
  identity: z.enum(["pod-identity", "irsa", "none"]).optional(),
  /** A role that exists, in place of the one that Keelson makes. */
  roleArn: roleArn.optional(),
  /** Managed policies for its role, by a name of your choice, in place of those that AWS recommends. @default {} */
  policyArns: namedPolicies.default({}),
  /** More statements for its role. @default [] */
  statements: list(policyStatement).default([]),
  /** The service account that takes the role, for an add-on that Keelson does not know. */
  serviceAccount: z
    .strictObject({
      /** The service account's namespace. */
      namespace: namespaceName,
      /** The service account's name. */
      name: objectName,
    })
    .optional(),
  /** More tags for the add-on. @default {} */
  tags: tags.default({}),
});
export type EksAddonSpec = z.output<typeof eksAddonSchema>;

const eksAddonName = literalName(/^[a-z0-9][\w-]*$/, "an EKS add-on's name", 'Write one such as "vpc-cni".');

export const eksAddonsSchema = z.record(eksAddonName, z.union([eksAddonSchema, z.literal(false)]));
export type EksAddonsSpec = z.output<typeof eksAddonsSchema>;

/** The add-ons that the user lists and does not turn off. */
export function listedAddons(addons: EksAddonsSpec): [name: string, spec: EksAddonSpec][] {
  return Object.entries(addons).filter((entry): entry is [string, EksAddonSpec] => entry[1] !== false);
}
