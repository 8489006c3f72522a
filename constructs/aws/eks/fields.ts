import * as z from "zod";
import { duration, literalName, text } from "../../core/fields";
import { policyArn } from "../fields";

/** The key of a node group, a Fargate profile or an access entry. */
export const entryName = literalName(
  /^[A-Za-z0-9][\w-]{0,62}$/,
  "a name that EKS accepts",
  'Use up to 63 letters, digits, "-" and "_", and start with a letter or digit.',
);

export const kubernetesVersion = text(
  /^1\.\d{2}$/,
  "a Kubernetes version for EKS",
  'Write two numbers, such as "1.36".',
);

/** Managed policies, each under a name that the user chose. */
export const namedPolicies = z.record(entryName, policyArn);

export const timeouts = z.strictObject({
  /** How long Terraform waits for creation. */
  create: duration.optional(),
  /** How long Terraform waits for an update. */
  update: duration.optional(),
  /** How long Terraform waits for deletion. */
  delete: duration.optional(),
});
