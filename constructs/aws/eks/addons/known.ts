// What is known of EKS's own add-ons, from the EKS user guide and each driver's install guide.
import { isToken } from "../../../core/tokens";
import type { Identity } from "../../fields";
import type { ServiceAccountRef } from "../../iam/policy";
import type { EksFacts } from "../facts";
import { fargateTakes } from "../fargate";
import type { EksAddonSpec } from "./schema";

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

/** DaemonSets, which are active with no node. Without the first, no node ever becomes ready. */
export const BEFORE_NODES = ["vpc-cni", "kube-proxy", POD_IDENTITY_AGENT];

/** Every cluster has these, unless it turns one off. */
export const CORE_ADDONS = [...BEFORE_NODES, "coredns"];

interface KnownAddon {
  readonly serviceAccounts?: readonly ServiceAccountRef[];
  /** The paths of the managed policies that AWS recommends. */
  readonly policies?: readonly string[];
  /** Whether it needs a role whose permissions only the user knows. */
  readonly needsOwnPolicy?: true;
  /** A catalogue add-on that must be running first. */
  readonly needs?: string;
  /** The configuration values that EKS takes only as strings. `*` is any key. */
  readonly textValues?: readonly string[];
}

const inKubeSystem = (...names: string[]): ServiceAccountRef[] =>
  names.map((name) => ({ namespace: "kube-system", name }));

export const KNOWN_ADDONS: Readonly<Record<string, KnownAddon>> = {
  adot: { needs: "cert-manager" },
  "amazon-cloudwatch-observability": {
    serviceAccounts: [{ namespace: "amazon-cloudwatch", name: "cloudwatch-agent" }],
    policies: ["CloudWatchAgentServerPolicy", "AWSXrayWriteOnlyAccess"],
  },
  "aws-ebs-csi-driver": {
    serviceAccounts: inKubeSystem("ebs-csi-controller-sa"),
    policies: ["service-role/AmazonEBSCSIDriverPolicy"],
  },
  "aws-efs-csi-driver": {
    serviceAccounts: inKubeSystem("efs-csi-controller-sa"),
    policies: ["service-role/AmazonEFSCSIDriverPolicy"],
  },
  "aws-fsx-csi-driver": { serviceAccounts: inKubeSystem("fsx-csi-controller-sa"), policies: ["AmazonFSxFullAccess"] },
  "aws-mountpoint-s3-csi-driver": { serviceAccounts: inKubeSystem("s3-csi-driver-sa"), needsOwnPolicy: true },
  // It runs on the host's network, and so has the node's role unless it is given one.
  "vpc-cni": {
    serviceAccounts: inKubeSystem("aws-node"),
    textValues: ["env.*", "init.env.*", "enableNetworkPolicy", "enableWindowsIpam", "enableWindowsPrefixDelegation"],
  },
};

export function serviceAccountsOf(name: string, { serviceAccount }: EksAddonSpec): readonly ServiceAccountRef[] {
  return serviceAccount ? [serviceAccount] : (KNOWN_ADDONS[name]?.serviceAccounts ?? []);
}

export function hasOwnPermissions({ policyArns, statements }: EksAddonSpec): boolean {
  return Object.keys(policyArns).length > 0 || statements.length > 0;
}

/** How an add-on's pods get their role, or `undefined` when they have none. */
export function identityOf(
  name: string,
  spec: EksAddonSpec,
  cluster: { readonly facts: EksFacts; readonly identity: Identity },
): Identity | undefined {
  if (spec.identity === "none") return undefined;
  if (spec.roleArn !== undefined) return spec.identity ?? "irsa";
  if (!hasOwnPermissions(spec) && KNOWN_ADDONS[name]?.policies === undefined) return undefined;
  const isOnFargate = serviceAccountsOf(name, spec).some(
    ({ namespace }) => !isToken(namespace) && fargateTakes(cluster.facts, namespace),
  );
  return spec.identity ?? (isOnFargate ? "irsa" : cluster.identity);
}
