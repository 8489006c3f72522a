import * as z from "zod";
import { arn, roleArn } from "../fields";
import { list, someText, text } from "../../core/fields";
import { entryName } from "./node-groups/schema";

export const ACCESS_POLICIES = {
  "cluster-admin": "AmazonEKSClusterAdminPolicy",
  admin: "AmazonEKSAdminPolicy",
  "admin-view": "AmazonEKSAdminViewPolicy",
  edit: "AmazonEKSEditPolicy",
  view: "AmazonEKSViewPolicy",
} as const;

const accessEntry = z.strictObject({
  /** The IAM role or user, with its path if it has one. */
  principalArn: arn(/iam::\d{12}:((role|user)\/\S+|root)/, "a role or user", "iam::111122223333:role/Name"),
  /** The EKS access policy to grant. `admin-view` also reads Secrets, which `view` does not. */
  policy: z.enum(["cluster-admin", "admin", "admin-view", "edit", "view"]).optional(),
  /** The namespaces that the policy holds in. A name may end in `*`. Without them, it holds in all. */
  namespaces: list(text(/^[a-z0-9*][-a-z0-9*]{0,62}$/, "a namespace", 'Write one such as "shop" or "team-*".'), {
    min: 1,
  }).optional(),
  /** Kubernetes groups, for role bindings of your own. @default [] */
  groups: list(someText).default([]),
  /** The name that Kubernetes knows the principal by. EKS derives one that includes the session's name. */
  username: someText.optional(),
});
export type AccessEntrySpec = z.output<typeof accessEntry>;

export const accessShape = {
  /** The roles that plan and apply. Each becomes a cluster administrator. @default [] */
  deployers: list(roleArn).default([]),
  /** Access entries for people and other roles, by a name of your choice. @default {} */
  access: z.record(entryName, accessEntry).default({}),
};
export type AccessSpec = z.output<z.ZodObject<typeof accessShape>>;
