import type { Taint } from "../../kubernetes/fields";

/** What synth knows of a managed node group. */
export interface NodeGroupFacts {
  readonly min: number;
  readonly max: number;
  /** The size that the group starts with. */
  readonly desired: number;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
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

/** What synth knows of an EKS cluster, for whatever is put on top of it. What it does not know is absent. */
export interface EksFacts {
  readonly name: string;
  readonly region?: string;
  readonly kubernetesVersion: string;
  /** The compute that the cluster has without Karpenter. Absent for a cluster that Keelson did not make. */
  readonly capacity?: {
    readonly nodeGroups: Readonly<Record<string, NodeGroupFacts>>;
    readonly fargate: readonly FargateSelector[];
  };
  /** The names of the EKS add-ons that the user configured. */
  readonly eksAddons?: readonly string[];
  /** Present for a network that Keelson made. */
  readonly network?: {
    readonly zones: readonly string[];
    /** All tags of the private subnets, and of the public ones, but for `Name`. */
    readonly privateSubnetTags: Readonly<Record<string, string>>;
    readonly publicSubnetTags: Readonly<Record<string, string>>;
  };
}

/** The tag that marks, on a network that Keelson makes, the subnets for Karpenter's nodes. */
export function discoveryTags(clusterName: string): Record<string, string> {
  return { "karpenter.sh/discovery": clusterName };
}
