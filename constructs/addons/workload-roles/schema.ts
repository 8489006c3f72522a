import * as z from "zod";
import { identity, policyArn, policyStatement, roleName } from "../../aws/fields";
import { literalName } from "../../core/fields";
import { DNS_LABEL, namespaceName } from "../../kubernetes/fields";
import { entries } from "../option-fields";
import { serviceAccountSchema } from "../settings";

export const workloadRoleKey = literalName(
  DNS_LABEL,
  "a name for a workload role",
  'Use up to 63 lower-case letters, digits and "-", with a letter or digit at each end.',
);

export const workloadRoleSchema = z.strictObject({
  /** The workload's namespace. It is created with the service account when it is missing. */
  namespace: namespaceName,
  /** The one service account that may use the role. */
  serviceAccount: serviceAccountSchema.prefault({}),
  /** What the role may do. @default [] */
  statements: entries(policyStatement).default([]),
  /** Managed policies to attach, each under a name of your choice. @default {} */
  policyArns: z.record(z.string(), policyArn).default({}),
  /** How the pods get the role's credentials. Defaults to the cluster's `identity`. */
  identity: identity.optional(),
  /** The role's name. Defaults to one made of the cluster, its region and the key. */
  roleName: roleName.optional(),
  /** The ARN of a permissions boundary for the role. */
  permissionsBoundary: policyArn.optional(),
});
export type WorkloadRoleSpec = z.output<typeof workloadRoleSchema>;
