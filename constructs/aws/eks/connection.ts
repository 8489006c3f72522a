import * as z from "zod";
import { accountId, region, roleArn } from "../fields";

/** How a fleet's stacks reach a cluster's account and its API server. */
export const connectionShape = {
  /** The AWS region. */
  region,
  /** The only AWS account that the stacks may be applied to. */
  accountId: accountId.optional(),
  /** A role that Terraform assumes for this cluster. */
  assumeRole: roleArn.optional(),
  /** `exec` runs the AWS CLI and never expires. `token` needs no CLI and lasts 15 minutes. Defaults to `token` with the `cloud` backend, and else to `exec`. */
  auth: z.enum(["exec", "token"]).optional(),
};
export type ConnectionSpec = z.output<z.ZodObject<typeof connectionShape>>;

/** The longest wait, in seconds, for one release under `auth: token`. It leaves a third of the token's life for the rest. */
export const LONGEST_WAIT_WITH_TOKEN = 600;

export function authOf({ auth }: Pick<ConnectionSpec, "auth">, isRemote: boolean): "exec" | "token" {
  return auth ?? (isRemote ? "token" : "exec");
}
