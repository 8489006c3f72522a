import * as z from "zod";
import { freeMap, isToken, list, literalName, text, valueAt } from "../../../core";
import { namespaceName, objectName } from "../../../kubernetes/fields";
import { CRITICAL_ADDONS, type ChartPod } from "../../../kubernetes/scheduling/placement";
import type { Block } from "../../../terraform/read/configuration";
import { policyStatement, roleArn, tags, type Identity } from "../../fields";
import type { ServiceAccountRef } from "../../iam/policy";
import type { EksFacts } from "../facts";
import { fargateTakes } from "../fargate";
import { namedPolicies } from "../fields";

export const eksAddonSchema = z.strictObject({
  /** A version; or `latest` or `default`, which are looked up at each plan. Without it, a core add-on moves when the cluster's version does, and any other stays. */
  version: text(
    /^(v\d+\.\d+\.\d+(-[\w.-]+)?|latest|default)$/,
    "an add-on's version",
    'Write one such as "v1.20.4-eksbuild.2", or "latest" or "default".',
  ).optional(),
  /** The add-on's configuration values. `{}` resets them. */
  configuration: freeMap.optional(),
  /** The stack that installs it. In `addons` it comes after Karpenter and the cluster's `addons`. Defaults to `infra`, if a node there can run it. */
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

// What is known of EKS's own add-ons, from the EKS user guide, each driver's install guide, and the configuration schemas
// that EKS's DescribeAddonConfiguration gave in August 2026.

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

/** DaemonSets, which are active with no node. Without the first, no node ever becomes ready. */
export const BEFORE_NODES = ["vpc-cni", "kube-proxy", POD_IDENTITY_AGENT];

/** Every cluster has these, unless it turns one off. */
export const CORE_ADDONS = [...BEFORE_NODES, "coredns"];

/** Marks the `terraform_data` in which the state keeps their versions. */
export const VERSION_RECORD = "keelson-addon-versions";

/** Such a record stands for no object. */
export function isVersionRecord({ config }: Block): boolean {
  return valueAt(config, ["triggers_replace", 0]) === VERSION_RECORD;
}

interface KnownAddon {
  readonly serviceAccounts?: readonly ServiceAccountRef[];
  /** The paths of the managed policies that AWS recommends. */
  readonly policies?: readonly string[];
  /** Whether it needs a role whose permissions only the user knows. */
  readonly needsOwnPolicy?: true;
  /** A catalogue add-on that must be running first. */
  readonly needs?: string;
  /** Its Deployments, without which it stays degraded. An add-on of DaemonSets alone has none. */
  readonly pods: readonly ChartPod[];
  /** The first version that takes their tolerations there. EKS refuses a key that a version lacks. */
  readonly since?: string;
  /** Whether its one Deployment would also be put on a Windows node. */
  readonly selectsNoSystem?: true;
  /** Where they run. @default "kube-system" */
  readonly namespace?: string;
  /** The configuration values that EKS takes only as strings. `*` is any key. */
  readonly textValues?: readonly string[];
}

const inKubeSystem = (...names: string[]): ServiceAccountRef[] =>
  names.map((name) => ({ namespace: "kube-system", name }));

const DRIVER_TOLERATIONS = [CRITICAL_ADDONS, { effect: "NoExecute", operator: "Exists", tolerationSeconds: 300 }];
const pods = (tolerations: readonly object[], ...paths: string[]): ChartPod[] =>
  paths.map((at) => ({ at, defaults: { tolerations } }));
const ONE_POD: KnownAddon = { pods: pods([CRITICAL_ADDONS], ""), selectsNoSystem: true };
const DAEMON_SETS = `kube-proxy ${POD_IDENTITY_AGENT} aws-guardduty-agent aws-network-flow-monitoring-agent
  aws-secrets-store-csi-driver-provider eks-node-monitoring-agent fluent-bit prometheus-node-exporter`.split(/\s+/);

export const KNOWN_ADDONS: Readonly<Record<string, KnownAddon>> = {
  ...Object.fromEntries(DAEMON_SETS.map((name) => [name, { pods: [] }])),
  adot: { ...ONE_POD, needs: "cert-manager", namespace: "opentelemetry-operator-system", pods: pods([], "") },
  "aws-privateca-connector-for-kubernetes": { ...ONE_POD, namespace: "aws-privateca-issuer" },
  "cert-manager": { namespace: "cert-manager", pods: pods([CRITICAL_ADDONS], "", "cainjector", "webhook") },
  coredns: {
    pods: pods([CRITICAL_ADDONS, { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }], ""),
  },
  "external-dns": { ...ONE_POD, namespace: "external-dns" },
  "kube-state-metrics": { ...ONE_POD, namespace: "kube-state-metrics" },
  "metrics-server": ONE_POD,
  "snapshot-controller": { pods: pods(DRIVER_TOLERATIONS, ""), since: "8.0" },
  "amazon-cloudwatch-observability": {
    serviceAccounts: [{ namespace: "amazon-cloudwatch", name: "cloudwatch-agent" }],
    policies: ["CloudWatchAgentServerPolicy", "AWSXrayWriteOnlyAccess"],
    namespace: "amazon-cloudwatch",
    pods: pods([], "manager"),
    since: "3.7",
  },
  "aws-ebs-csi-driver": {
    serviceAccounts: inKubeSystem("ebs-csi-controller-sa"),
    policies: ["service-role/AmazonEBSCSIDriverPolicy"],
    pods: pods(DRIVER_TOLERATIONS, "controller").map((pod) => ({
      ...pod,
      sidecarsAt: ["provisioner", "attacher", "resizer", "livenessProbe"].map((name) => `sidecars.${name}.resources`),
    })),
  },
  "aws-efs-csi-driver": {
    serviceAccounts: inKubeSystem("efs-csi-controller-sa"),
    policies: ["service-role/AmazonEFSCSIDriverPolicy"],
    pods: pods([CRITICAL_ADDONS, { key: "efs.csi.aws.com/agent-not-ready", operator: "Exists" }], "controller"),
  },
  "aws-fsx-csi-driver": {
    serviceAccounts: inKubeSystem("fsx-csi-controller-sa"),
    policies: ["AmazonFSxFullAccess"],
    pods: pods(DRIVER_TOLERATIONS, "controller"),
  },
  "aws-mountpoint-s3-csi-driver": {
    serviceAccounts: inKubeSystem("s3-csi-driver-sa"),
    needsOwnPolicy: true,
    pods: pods([], "controller"),
    since: "2.1",
  },
  // It runs on the host's network, and so has the node's role unless it is given one.
  "vpc-cni": {
    serviceAccounts: inKubeSystem("aws-node"),
    pods: [],
    textValues: ["env.*", "init.env.*", "enableNetworkPolicy", "enableWindowsIpam", "enableWindowsPrefixDelegation"],
  },
};

export function serviceAccountsOf(name: string, { serviceAccount }: EksAddonSpec): readonly ServiceAccountRef[] {
  return serviceAccount ? [serviceAccount] : (KNOWN_ADDONS[name]?.serviceAccounts ?? []);
}

export function hasOwnPolicy({ policyArns, statements }: EksAddonSpec): boolean {
  return Object.keys(policyArns).length > 0 || statements.length > 0;
}

/** How an add-on's pods get their role, or `undefined` when they have none. */
export function eksAddonIdentity(name: string, spec: EksAddonSpec, facts: EksFacts): Identity | undefined {
  if (spec.identity === "none") return undefined;
  if (spec.roleArn !== undefined) return spec.identity ?? "irsa";
  if (!hasOwnPolicy(spec) && KNOWN_ADDONS[name]?.policies === undefined) return undefined;
  const isOnFargate = serviceAccountsOf(name, spec).some(
    ({ namespace }) => !isToken(namespace) && fargateTakes(facts, namespace),
  );
  return spec.identity ?? (isOnFargate ? "irsa" : facts.identity);
}
