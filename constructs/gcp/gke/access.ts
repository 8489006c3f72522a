import * as z from "zod";
import { serviceAccountEmail } from "../fields";

export const accessShape = {
  /** A service account that Terraform acts as for this cluster. Whoever runs it must be allowed to create its tokens. */
  impersonateServiceAccount: serviceAccountEmail.optional(),
  /** How Terraform logs in to the cluster. Defaults to `impersonate` with a service account, else `token` with the `cloud` backend, else `exec`. */
  auth: z.enum(["exec", "impersonate", "token"]).optional(),
};
export type AccessSpec = z.output<z.ZodObject<typeof accessShape>>;
export type Auth = NonNullable<AccessSpec["auth"]>;

/** `isRemote` says that Terraform Cloud runs the plan, on a machine without the auth plugin. */
export function authOf({ auth, impersonateServiceAccount }: AccessSpec, isRemote: boolean): Auth {
  if (auth !== undefined) return auth;
  if (impersonateServiceAccount !== undefined) return "impersonate";
  return isRemote ? "token" : "exec";
}
