import type { ITerraformDependable } from "cdktf";
import { mapValues, valueAt } from "../../core";
import type { Platform } from "../../kubernetes/cluster";
import type { Installable } from "../../kubernetes/installable";
import type { Identity, PolicyStatement } from "../fields";
import type { OidcProvider } from "../iam/policy";
import type { RegionPrices } from "../prices";
import { isNewNetwork } from "../vpc/schema";
import { networkFacts, type NetworkFacts } from "../vpc/subnets";
import { listedAddons, type EksAddonSpec } from "./addons/schema";
import type { BuiltInPool } from "./auto-mode";
import { isIsolatedCluster } from "./networking/endpoints";
import { addressesOf, type AddressFacts } from "./networking/vpc-cni";
import { isWindows } from "./node-groups/images";
import type { ExistingClusterSpec, NewClusterSpec } from "./schema";

export interface FargateSelector {
  /** A namespace, which may hold the wildcards `*` and `?`. */
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
}

/** The compute that a cluster has without Karpenter: one entry for each way in which EKS runs pods. */
export interface ComputeFacts {
  /** Each with its name in EKS and its role, where the user gave them. */
  readonly nodeGroups: Readonly<
    Record<string, { readonly name?: string; readonly existingName?: string; readonly roleArn?: string }>
  >;
  readonly fargate: readonly FargateSelector[];
  readonly autoMode?: { readonly builtInPools: readonly BuiltInPool[] };
}

/** What synth knows of an EKS cluster, for whatever is put on top of it. What it does not know is absent. */
export interface EksFacts {
  readonly name: string;
  readonly region?: string;
  readonly kubernetesVersion: string;
  /** How pods get AWS credentials unless they say otherwise. */
  readonly identity: Identity;
  /** The account's ID, when the user gave it. */
  readonly accountId?: string;
  readonly production?: boolean;
  /** Absent for a cluster that Keelson did not make. */
  readonly capacity?: ComputeFacts;
  readonly addresses?: AddressFacts;
  /** Whether the nodes have no way to the internet, and reach AWS through VPC endpoints. */
  readonly isolated?: boolean;
  /** Whether the cluster is registered for ARC zonal shift. */
  readonly zonalShift?: boolean;
  /** The names of the EKS add-ons that the user configured. */
  readonly eksAddons?: readonly string[];
  /** Whether Windows pods get addresses. */
  readonly windows?: boolean;
  /** Whether the user says that an existing cluster has Auto Mode on. */
  readonly existingAutoMode?: boolean;
  /** Present for a network that Keelson made. */
  readonly network?: NetworkFacts;
}

/** Whether Auto Mode runs every node. Those have their own CNI, kube-proxy, DNS and Pod Identity agent. */
export function isAutoModeOnly({ autoMode, nodeGroups, fargateProfiles, remoteNetworks }: NewClusterSpec): boolean {
  return Boolean(autoMode) && Object.keys({ ...nodeGroups, ...fargateProfiles }).length === 0 && !remoteNetworks;
}

/** What synth knows of a cluster from its settings. */
export function factsOf(spec: NewClusterSpec | ExistingClusterSpec): EksFacts {
  const { name, region, kubernetesVersion, identity, production, tags } = spec;
  const common = { name, region, kubernetesVersion, identity, production, isolated: isIsolatedCluster(spec) };
  if (!("network" in spec)) return { ...common, addresses: addressesOf(spec) };
  const vpc = isNewNetwork(spec.network) ? spec.network : undefined;
  return {
    ...common,
    zonalShift: spec.zonalShift ?? false,
    capacity: {
      nodeGroups: mapValues(spec.nodeGroups, ({ name, existingName, roleArn }) => ({ name, existingName, roleArn })),
      fargate: Object.values(spec.fargateProfiles).flatMap(({ selectors }) => selectors),
      autoMode: spec.autoMode ? { builtInPools: spec.autoMode.builtInPools } : undefined,
    },
    addresses: addressesOf(spec, vpc),
    eksAddons: listedAddons(spec.eksAddons).map(([addon]) => addon),
    windows: runsWindows(spec),
    network: vpc && networkFacts({ ...vpc, name, tags }),
  };
}

/** An EKS cluster before anything is installed on it. */
export interface EksPlatform extends EksFacts, Omit<Platform, keyof EksFacts> {
  readonly kind: "eks";
  /** The EKS add-ons that the first stack leaves out, because they ask for that or have no node there. */
  readonly lateAddons: Readonly<Record<string, EksAddonSpec>>;
  /** Prices to use in place of the built-in ones. */
  readonly prices?: RegionPrices;
}

/** What something that is installed asks of AWS. */
export interface AwsNeeds {
  /** What its role allows, which tells the services that its pods call. */
  readonly statements?: readonly PolicyStatement[];
  /** More services that they call, by their endpoints' names. */
  readonly endpoints?: readonly string[];
  /** An existing role for its nodes, which gets an access entry. */
  readonly nodeRoleArn?: string;
  /** The service account, as `namespace/name`, that gets its role through Pod Identity. */
  readonly podIdentityAccount?: string;
  /** Whether it launches nodes that have no public address. */
  readonly hasPrivateNodes?: boolean;
}

export type EksInstallable = Installable & AwsNeeds;

export function isEks(platform: Platform): platform is EksPlatform {
  return platform.kind === "eks";
}

// Windows pods get their addresses from the control plane's VPC resource controller, not from a CNI on the node.

export const WINDOWS_NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"];

export function runsWindows({ windows, nodeGroups }: NewClusterSpec): boolean {
  return windows ?? Object.values(nodeGroups).some(isWindows);
}

/** The same controller gives an interface to each pod that has security groups of its own. */
export function needsResourceController(spec: NewClusterSpec): boolean {
  const isOn = (...path: string[]): boolean =>
    ![undefined, "false"].includes(valueAt(spec.eksAddons, ["vpc-cni", "configuration", ...path]) as string);
  return runsWindows(spec) || isOn("enableWindowsIpam") || isOn("env", "ENABLE_POD_ENI");
}

export const AN_EKS_CLUSTER = "an EksCluster, or the result of EksCluster.fromExisting";

/** An EKS cluster that something can be put on, whether Keelson made it or found it. */
export interface IEksCluster {
  /** What is known at synth. Derive names from `facts.name`. */
  readonly facts: EksPlatform;
  /** The cluster's name, as a token that makes its reader wait for the cluster. */
  readonly name: string;
  readonly arn: string;
  readonly endpoint: string;
  /** The API server's CA certificate, in base64. */
  readonly certificateAuthority: string;
  readonly region: string;
  readonly partition: string;
  readonly accountId: string;
  readonly vpcId: string;
  /** The security group that EKS made for the control plane and the nodes. */
  readonly securityGroupId: string;
  /** The cluster's tags, for what is added to it. */
  readonly tags: Readonly<Record<string, string>>;
  /** The permissions boundary of every role that is made for the cluster. */
  readonly permissionsBoundary?: string;
  /** How pods get AWS credentials unless they say otherwise. */
  readonly identity: Identity;
  /** What a Helm release must wait for: nodes, DNS, access, and the way out to the internet. */
  readonly dependables: readonly ITerraformDependable[];

  /** The OIDC provider for IRSA. An existing cluster's is looked up or made on the first call. */
  oidcProvider(): OidcProvider;
  /** What a pod that uses Pod Identity must wait for. An existing cluster's agent is looked up or made on the first call. */
  podIdentityAgent(): ITerraformDependable[];
  /** Gives a network without NAT that Keelson makes the endpoints that something needs. */
  serve?(needs: AwsNeeds): void;
  /** What an access entry must wait for. It fails the plan when an existing cluster takes none. */
  accessEntriesEnabled(): ITerraformDependable[];
}
