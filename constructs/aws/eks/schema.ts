import * as z from "zod";
import { anyCidr, cidr, list, quote, text, validated } from "../../core";
import { accountId, identity, keyArn, policyArn, region, roleArn, roleName, tags } from "../fields";
import { existingNetworkSchema, newNetworkSchema, securityGroupIds, subnetIds } from "../vpc/schema";
import { accessShape, authenticationShape } from "./access";
import { eksAddonsSchema } from "./addons/schema";
import { autoModeOff, autoModeSchema } from "./auto-mode";
import { entryName, kubernetesVersion, namedPolicies, timeouts } from "./fields";
import { ipFamilyShape, networkingShape } from "./networking/schema";
import { nodeGroupSchema } from "./node-groups/schema";

export const clusterName = text(
  /^[A-Za-z0-9][\w-]{0,99}$/,
  "a name that EKS accepts for a cluster",
  'Use up to 100 letters, digits, "-" and "_", and start with a letter or digit.',
);

const endpoint = z.strictObject({
  /** Whether the API server can be reached from the internet. @default true */
  public: z.boolean().default(true),
  /** The ranges that may reach the public endpoint. Without them, any address may try. */
  allowedCidrs: list(anyCidr, { min: 1, max: 40 }).optional(),
  /** Whether the API server can be reached inside the VPC. @default true */
  private: z.boolean().default(true),
  /** The ranges, beside the nodes, that may reach the private endpoint, such as a VPN's or a runner's. */
  privateCidrs: list(anyCidr, { min: 1 }).optional(),
});

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;
const RETENTIONS = [
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const retentionDays = validated(z.number(), (days) =>
  RETENTIONS.includes(days)
    ? undefined
    : {
        message: `CloudWatch cannot keep logs for ${days} days.`,
        fix: `Write ${RETENTIONS.find((allowed) => allowed > Math.max(days, 0)) ?? RETENTIONS.at(-1)}, or 0 to keep them for ever.`,
      },
);

const logs = z.strictObject({
  /** The control plane's logs to send to CloudWatch. @default ["api", "audit", "authenticator", "controllerManager", "scheduler"] */
  types: z.array(z.enum(LOG_TYPES)).default([...LOG_TYPES]),
  /** How long they are kept. 0 is for ever. @default 365 */
  retentionDays: retentionDays.default(365),
  /** A customer key for the log group, whose policy must let CloudWatch Logs use it. */
  keyArn: keyArn.optional(),
});

const secretsKey = validated(z.string(), (value) =>
  value === "create" || value === "aws-owned" || keyArn.safeParse(value).success
    ? undefined
    : {
        message: `${quote(value)} is not a choice of key.`,
        fix: 'Write "create", "aws-owned", or the ARN of a key. An alias would show as a change in every plan.',
      },
);

const fargateSelector = z.strictObject({
  /** The pods' namespace, which may hold the wildcards `*` and `?`. */
  namespace: text(/^[a-z0-9*?][-a-z0-9*?]{0,62}$/, "a namespace", 'Write one such as "kube-system" or "team-*".'),
  /** Up to five labels that a pod must also have. Keys and values may hold wildcards. */
  labels: validated(z.record(z.string(), z.string()), (map) =>
    Object.keys(map).length > 5 ? { message: "A selector holds at most five labels.", fix: "Remove some." } : undefined,
  ).optional(),
});

const fargateProfileName = validated(entryName, (name) =>
  name.startsWith("eks-")
    ? { message: 'EKS reserves profile names that start with "eks-".', fix: "Choose another name." }
    : undefined,
);

const fargateProfile = z.strictObject({
  /** The pods that run on Fargate. */
  selectors: list(fargateSelector, { min: 1, max: 5 }),
  /** Private subnets for the pods, in place of the network's. */
  subnetIds: subnetIds.optional(),
  /** A pod execution role, in place of the one that Keelson makes for all profiles. */
  roleArn: roleArn.optional(),
  /** More tags for the profile. @default {} */
  tags: tags.default({}),
});
export type FargateProfileSpec = z.output<typeof fargateProfile>;

const commonShape = {
  /** The cluster's Kubernetes version, such as "1.36". */
  kubernetesVersion,
  /** The ARN of a permissions boundary for every role that Keelson makes for this cluster. */
  permissionsBoundary: policyArn.optional(),
  /** How pods get AWS credentials, unless an add-on says otherwise. @default "pod-identity" */
  identity: identity.default("pod-identity"),
  /** Tags for every AWS resource. @default {} */
  tags: tags.default({}),
  ...ipFamilyShape,
  ...accessShape,
};

export const newClusterShape = {
  ...commonShape,
  /** A network to make, from `cidr` and `zones`, or one that you have, from `vpcId` and `subnetIds`. */
  network: z.union([newNetworkSchema, existingNetworkSchema]),
  /** The range for Services. It cannot change later. Without it, EKS picks one that avoids the VPC. */
  serviceCidr: cidr.optional(),
  ...networkingShape,
  /** Who can reach the API server. @default {} */
  endpoint: endpoint.prefault({}),
  /** More security groups for the control plane's interfaces. @default [] */
  securityGroupIds: securityGroupIds.default([]),
  /** The control plane's logs. @default {} */
  logs: logs.prefault({}),
  /** The key that encrypts Secrets: `create`, `aws-owned`, or the ARN of yours. It cannot change once it is a customer key. A key that Keelson made is never deleted while this names an ARN. @default "create" */
  secretsKey: secretsKey.default("create"),
  /** Whether whoever runs Terraform becomes a cluster administrator, when `deployers` and `access` do not list them. @default true */
  callerIsAdmin: z.boolean().default(true),
  ...authenticationShape,
  /** A role for the control plane that exists, in place of the one that Keelson makes. Changing the role replaces the cluster. */
  clusterRoleArn: roleArn.optional(),
  /** The name of the control plane's role. Defaults to one derived from the cluster's name and region. */
  clusterRoleName: roleName.optional(),
  /** More managed policies for the control plane's role, by a name of your choice. @default {} */
  clusterPolicies: namedPolicies.default({}),
  /** Whether Windows pods get addresses. Defaults to true when a node group, or in a fleet file a node class, runs Windows. */
  windows: z.boolean().optional(),
  /** EKS Auto Mode, in which AWS runs the nodes, volumes and load balancers. To leave it, apply `false` before you remove the key. */
  autoMode: z.union([autoModeSchema, autoModeOff]).optional(),
  /** Managed node groups by name. @default {} */
  nodeGroups: z.record(entryName, nodeGroupSchema).default({}),
  /** More managed policies for the node groups' role, by a name of your choice. @default {} */
  nodePolicies: namedPolicies.default({}),
  /** The name of the Linux node groups' role. Defaults to one derived from the cluster's name and region. */
  nodeRoleName: roleName.optional(),
  /** Fargate profiles by name. @default {} */
  fargateProfiles: z.record(fargateProfileName, fargateProfile).default({}),
  /** More managed policies for the Fargate profiles' role, by a name of your choice. @default {} */
  fargatePolicies: namedPolicies.default({}),
  /** EKS's own add-ons by name. `vpc-cni`, `kube-proxy`, `eks-pod-identity-agent` and `coredns` are there unless set to `false`. @default {} */
  eksAddons: eksAddonsSchema.default({}),
  /** Whether ARC zonal shift can move traffic away from an impaired zone. Karpenter then avoids that zone too. */
  zonalShift: z.boolean().optional(),
  /** The size of a provisioned control plane, which is billed by the hour. @default "standard" */
  controlPlaneTier: z.enum(["standard", "tier-xl", "tier-2xl", "tier-4xl"]).default("standard"),
  /** Whether EKS and Terraform refuse to destroy or replace the cluster. Turn it off and apply before a destroy. @default false */
  deletionProtection: z.boolean().default(false),
  /** At the end of standard support, `standard` upgrades the cluster and `extended` charges more. @default "extended" */
  support: z.enum(["standard", "extended"]).default("extended"),
  /** How long Terraform waits for the control plane. */
  timeouts: timeouts.optional(),
};

export const existingClusterShape = {
  ...commonShape,
  /** Whether the cluster's nodes have no way to the internet, only VPC endpoints of your own. @default false */
  isolated: z.boolean().default(false),
  /** Whether IAM has the cluster's OIDC provider already, or Keelson makes it. Only IRSA uses it. @default "existing" */
  oidcProvider: z.enum(["existing", "create"]).default("existing"),
  /** Whether the cluster has the Pod Identity agent's EKS add-on, Keelson adds it, or the agent came some other way. @default "existing" */
  podIdentityAgent: z.enum(["existing", "create", "self-managed"]).default("existing"),
};

const constructShape = {
  /** The cluster's name. */
  name: clusterName,
  /** The provider's region. It goes into role names, so that two regions can each have a cluster of this name. */
  region: region.optional(),
  /** Whether the production rules hold for it and for all that is on it. @default false */
  production: z.boolean().default(false),
};

export const eksClusterPropsSchema = z.strictObject({ ...constructShape, ...newClusterShape });
export type NewClusterSpec = z.output<typeof eksClusterPropsSchema>;

export const existingEksClusterPropsSchema = z.strictObject({ ...constructShape, ...existingClusterShape });
export type ExistingClusterSpec = z.output<typeof existingEksClusterPropsSchema>;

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
