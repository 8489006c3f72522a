import * as z from "zod";
import { arn, roleArn } from "../fields";
import { list, literalName, someText, text } from "../../core";
import { entryName } from "./fields";

export const ACCESS_POLICIES = {
  "cluster-admin": "AmazonEKSClusterAdminPolicy",
  admin: "AmazonEKSAdminPolicy",
  "admin-view": "AmazonEKSAdminViewPolicy",
  edit: "AmazonEKSEditPolicy",
  view: "AmazonEKSViewPolicy",
} as const;

export function accessPolicyArn(partition: string, policy: keyof typeof ACCESS_POLICIES): string {
  return `arn:${partition}:eks::aws:cluster-access-policy/${ACCESS_POLICIES[policy]}`;
}

/** The start of a user name that EKS refuses in an entry. */
export const RESERVED_USERNAME = /^(system|eks|aws|amazon|iam):/;

/** The type of entry for a role that aws-auth puts into `system:nodes` and these groups. */
export function nodeEntryType(groups: readonly (string | undefined)[]): AccessEntrySpec["type"] {
  if (groups.includes("system:node-proxier")) return "FARGATE_LINUX";
  return groups.includes("eks:kube-proxy-windows") ? "EC2_WINDOWS" : "EC2_LINUX";
}

const accessEntry = z.strictObject({
  /** The IAM role or user, with its path if it has one. */
  principalArn: arn(/iam::\d{12}:((role|user)\/\S+|root)/, "a role or user", "iam::111122223333:role/Name"),
  /** The EKS access policy to grant. `admin-view` also reads Secrets, which `view` does not. */
  policy: z.enum(["cluster-admin", "admin", "admin-view", "edit", "view"]).optional(),
  /** More access policies, by their ARNs. @default [] */
  policyArns: list(
    literalName(
      /^arn:aws[a-z-]*:eks::aws:cluster-access-policy\/\w+$/,
      "the ARN of an EKS access policy",
      'Write one such as "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy".',
    ),
  ).default([]),
  /** The entry's type, for the role of nodes that Keelson does not make. Without it, the entry is a standard one. */
  type: z.enum(["EC2", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX", "HYPERPOD_LINUX"]).optional(),
  /** The namespaces that the policies hold in. A name may end in `*`. Without them, they hold in all. */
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

const identityProvider = z.strictObject({
  /** The provider's issuer, which EKS must reach over the internet. */
  issuerUrl: text(/^https:\/\/[^\s?#]+$/, "an issuer's URL", 'Start it with "https://", and leave out any query.'),
  /** The audience of its ID tokens. */
  clientId: someText,
  /** The claim that holds the user's name. EKS's default is `sub`. */
  usernameClaim: someText.optional(),
  /** A prefix for user names, or `-` for none. */
  usernamePrefix: someText.optional(),
  /** The claim that holds the user's groups. */
  groupsClaim: someText.optional(),
  /** A prefix for group names. */
  groupsPrefix: someText.optional(),
  /** Claims that a token must have, with their values. */
  requiredClaims: z.record(z.string(), z.string()).optional(),
});

export const authenticationShape = {
  /** Whether EKS also reads the `aws-auth` ConfigMap. A cluster cannot go back from `API`. @default "API" */
  authenticationMode: z.enum(["API", "API_AND_CONFIG_MAP"]).default("API"),
  /** OIDC providers whose users may sign in to the API server, by name. @default {} */
  identityProviders: z.record(entryName, identityProvider).default({}),
};
