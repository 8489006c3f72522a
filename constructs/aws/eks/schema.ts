import * as z from "zod";
import { quote } from "../../core/wording";
import { identity, keyArn, policyArn, region, roleArn, tags } from "../fields";
import { cidr } from "../../core/cidr";
import { freeMap, validated, list, literalName, text } from "../../core/fields";
import { accessShape } from "./access";
import { existingNetworkSchema, newNetworkSchema, securityGroupIds, subnetIds } from "../vpc/schema";
import { entryName, nodeGroupSchema, timeouts } from "./node-groups/schema";

export const clusterName = text(
  /^[A-Za-z0-9][\w-]{0,99}$/,
  "a name that EKS accepts for a cluster",
  'Use up to 100 letters, digits, "-" and "_", and start with a letter or digit.',
);

const endpoint = z.strictObject({
  /** Whether the API server can be reached from the internet. @default true */
  public: z.boolean().default(true),
  /** The ranges that may reach the public endpoint. Without them, any address may try. */
  allowedCidrs: list(cidr, { min: 1, max: 40 }).optional(),
  /** Whether the API server can be reached inside the VPC. @default true */
  private: z.boolean().default(true),
  /** The ranges, beside the nodes, that may reach the private endpoint, such as a VPN's or a runner's. */
  privateCidrs: list(cidr, { min: 1 }).optional(),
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
});
export type FargateProfileSpec = z.output<typeof fargateProfile>;

const eksAddon = z.strictObject({
  /** The add-on's version. Without it, EKS installs its default, which then stays. */
  version: text(
    /^v\d+\.\d+\.\d+(-[\w.-]+)?$/,
    "an add-on's version",
    'Write one such as "v1.20.4-eksbuild.2".',
  ).optional(),
  /** The add-on's configuration values. @default {} */
  configuration: freeMap.default({}),
  /** A role that the add-on's service account takes through IRSA. */
  roleArn: roleArn.optional(),
});

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

const eksAddonName = literalName(/^[a-z0-9][\w-]*$/, "an EKS add-on's name", 'Write one such as "vpc-cni".');

const commonShape = {
  /** The cluster's Kubernetes version, such as "1.34". */
  kubernetesVersion: text(/^1\.\d{2}$/, "a Kubernetes version for EKS", 'Write two numbers, such as "1.34".'),
  /** How pods get AWS credentials, unless an add-on says otherwise. @default "pod-identity" */
  identity: identity.default("pod-identity"),
  /** Tags for every AWS resource. @default {} */
  tags: tags.default({}),
  ...accessShape,
};

export const newClusterShape = {
  ...commonShape,
  /** A network to make, from `cidr` and `zones`, or one that you have, from `vpcId` and `subnetIds`. */
  network: z.union([newNetworkSchema, existingNetworkSchema]),
  /** The range for Services. It cannot change later. Without it, EKS picks one that avoids the VPC. */
  serviceCidr: cidr.optional(),
  /** Who can reach the API server. @default {} */
  endpoint: endpoint.prefault({}),
  /** More security groups for the control plane's interfaces. @default [] */
  securityGroupIds: securityGroupIds.default([]),
  /** The control plane's logs. @default {} */
  logs: logs.prefault({}),
  /** The key that encrypts Secrets: `create`, `aws-owned`, or the ARN of yours. It cannot change once it is a customer key. @default "create" */
  secretsKey: secretsKey.default("create"),
  /** Whether whoever runs Terraform becomes a cluster administrator, when `deployers` and `access` do not list them. @default true */
  callerIsAdmin: z.boolean().default(true),
  /** Managed node groups by name. @default {} */
  nodeGroups: z.record(entryName, nodeGroupSchema).default({}),
  /** More managed policies for the node groups' role, by a name of your choice. @default {} */
  nodePolicies: z.record(entryName, policyArn).default({}),
  /** Fargate profiles by name. @default {} */
  fargateProfiles: z.record(fargateProfileName, fargateProfile).default({}),
  /** Settings for `vpc-cni`, `kube-proxy`, `eks-pod-identity-agent` and `coredns`, which are always there, and more EKS add-ons. @default {} */
  eksAddons: z.record(eksAddonName, eksAddon).default({}),
  /** Whether EKS refuses to delete the cluster. @default false */
  deletionProtection: z.boolean().default(false),
  /** At the end of standard support, `standard` upgrades the cluster and `extended` charges more. EKS's default is `extended`. */
  support: z.enum(["standard", "extended"]).optional(),
  /** How long Terraform waits for the control plane. */
  timeouts: timeouts.optional(),
};

export const existingClusterShape = {
  ...commonShape,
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
};

export const eksClusterPropsSchema = z.strictObject({ ...constructShape, ...newClusterShape });
export type NewClusterSpec = z.output<typeof eksClusterPropsSchema>;

export const existingEksClusterPropsSchema = z.strictObject({ ...constructShape, ...existingClusterShape });
export type ExistingClusterSpec = z.output<typeof existingEksClusterPropsSchema>;
