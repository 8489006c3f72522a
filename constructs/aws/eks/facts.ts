import { mapValues } from "../../core/maps";
import type { Taint } from "../../kubernetes/fields";
import { networkFacts, type NetworkFacts } from "../vpc/facts";
import { isNewNetwork } from "../vpc/schema";
import { listedAddons } from "./addons/schema";
import { isWindows } from "./node-groups/images";
import type { BuiltInPool } from "./auto-mode";
import { isIsolatedCluster } from "./networking/endpoints";
import { addressesOf, type AddressFacts } from "./networking/vpc-cni";
import type { ExistingClusterSpec, NewClusterSpec } from "./schema";
import { runsWindows } from "./windows";

/** What synth knows of a managed node group. */
export interface NodeGroupFacts {
  readonly min: number;
  readonly max: number;
  /** The size that the group starts with. */
  readonly desired: number;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  /** The group's name in EKS, when the user fixed it. */
  readonly name?: string;
  /** Such a group takes no Linux pod. */
  readonly isWindows?: boolean;
  /** The ARN of the group's role, when the user gave one. */
  readonly roleArn?: string;
  /** What the user added to the nodes' start-up, which may set more labels. */
  readonly userData?: unknown;
}

export interface FargateSelector {
  /** A namespace, which may hold the wildcards `*` and `?`. */
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
}

/** The compute that a cluster has without Karpenter: one entry for each way in which EKS runs pods. */
export interface ComputeFacts {
  readonly nodeGroups: Readonly<Record<string, NodeGroupFacts>>;
  readonly fargate: readonly FargateSelector[];
  readonly autoMode?: { readonly builtInPools: readonly BuiltInPool[] };
}

/** What synth knows of an EKS cluster, for whatever is put on top of it. What it does not know is absent. */
export interface EksFacts {
  readonly name: string;
  readonly region?: string;
  readonly kubernetesVersion: string;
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
  /** Present for a network that Keelson made. */
  readonly network?: NetworkFacts;
}

export function capacityOf(spec: NewClusterSpec): ComputeFacts {
  return {
    nodeGroups: mapValues(
      spec.nodeGroups,
      ({ min, max, desired = min, labels, taints, roleArn, userData, os, name }) => ({
        ...(isWindows({ os }) && { isWindows: true }),
        ...(name !== undefined && { name }),
        min,
        max,
        desired,
        labels,
        taints,
        roleArn,
        userData,
      }),
    ),
    fargate: Object.values(spec.fargateProfiles).flatMap(({ selectors }) => selectors),
    autoMode: spec.autoMode ? { builtInPools: spec.autoMode.builtInPools } : undefined,
  };
}

/** Whether Auto Mode runs every node. Those have their own CNI, kube-proxy, DNS and Pod Identity agent. */
export function isAutoModeOnly({ autoMode, nodeGroups, fargateProfiles, remoteNetworks }: NewClusterSpec): boolean {
  return Boolean(autoMode) && Object.keys({ ...nodeGroups, ...fargateProfiles }).length === 0 && !remoteNetworks;
}

/** What synth knows of a cluster from its settings. */
export function factsOf(spec: NewClusterSpec | ExistingClusterSpec): EksFacts {
  const { name, region, kubernetesVersion, tags } = spec;
  const common = { name, region, kubernetesVersion, isolated: isIsolatedCluster(spec) };
  if (!("network" in spec)) return { ...common, addresses: addressesOf(spec) };
  const vpc = isNewNetwork(spec.network) ? spec.network : undefined;
  return {
    ...common,
    zonalShift: spec.zonalShift ?? false,
    capacity: capacityOf(spec),
    addresses: addressesOf(spec, vpc),
    eksAddons: listedAddons(spec.eksAddons).map(([addon]) => addon),
    windows: runsWindows(spec),
    network: vpc && networkFacts({ ...vpc, name, tags }),
  };
}
