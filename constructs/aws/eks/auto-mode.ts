// EKS Auto Mode on the cluster's side. The user's own pools and classes are in karpenter/auto-mode.
import * as z from "zod";
import { validated } from "../../core";
import type { Taint } from "../../kubernetes/fields";
import { roleArn, type PolicyStatement } from "../fields";
import { EC2_TRUST } from "../iam/policy";

const BUILT_IN_POOLS = ["general-purpose", "system"] as const;
export type BuiltInPool = (typeof BUILT_IN_POOLS)[number];

/** The taints of each built-in pool. */
export const BUILT_IN_TAINTS: Readonly<Record<BuiltInPool, readonly Taint[]>> = {
  "general-purpose": [],
  system: [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }],
};

export const BUILT_IN_ARCHITECTURES: Readonly<Record<BuiltInPool, readonly string[]>> = {
  "general-purpose": ["amd64"],
  system: ["amd64", "arm64"],
};

const builtInPools = validated(z.array(z.enum(BUILT_IN_POOLS)), (pools) =>
  new Set(pools).size < pools.length ? { message: "A pool is listed twice.", fix: "List each once." } : undefined,
);

export const autoModeSchema = z.strictObject({
  /** The NodePools that EKS makes itself. Nodes of `system` take only pods that tolerate `CriticalAddonsOnly`. @default ["general-purpose", "system"] */
  builtInPools: builtInPools.default([...BUILT_IN_POOLS]),
  /** A role for the built-in pools' nodes, in place of the one that Keelson makes. Changing it replaces the cluster. */
  nodeRoleArn: roleArn.optional(),
});
/** The other form of `autoMode`. As a literal it would answer `true` with "Use false". */
export const autoModeOff = validated(z.boolean(), (isOn) =>
  isOn
    ? { message: "Auto Mode is turned on by its settings.", fix: 'Write "autoMode: {}" for the defaults.' }
    : undefined,
) as z.ZodType as z.ZodLiteral<false>;

/** What the control plane's role needs to run nodes, volumes, load balancers and pod networking. */
export const AUTO_MODE_CLUSTER_POLICIES = [
  "AmazonEKSComputePolicy",
  "AmazonEKSBlockStoragePolicy",
  "AmazonEKSLoadBalancingPolicy",
  "AmazonEKSNetworkingPolicy",
];

/** The settings of a role for Auto Mode's nodes, for `ServiceRole`. */
export const AUTO_MODE_NODE_ROLE = {
  trust: { ...EC2_TRUST, actions: ["sts:AssumeRole", "sts:TagSession"] },
  awsPolicies: ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"],
};

/** The managed policies allow only AWS's own tag keys. These allow any, on what is also tagged as this cluster's. */
export function customTagStatements(partition: string): PolicyStatement[] {
  const ours = { StringEquals: { "aws:RequestTag/eks:eks-cluster-name": "${aws:PrincipalTag/eks:eks-cluster-name}" } };
  const alsoTagged = (...keys: string[]): PolicyStatement["conditions"] => ({
    ...ours,
    StringLike: Object.fromEntries(keys.map((key) => [`aws:RequestTag/eks:kubernetes-${key}-name`, "*"])),
  });
  const balancing = ["LoadBalancer", "TargetGroup", "Listener", "Rule"].map(
    (what) => `elasticloadbalancing:Create${what}`,
  );
  return [
    {
      sid: "TagNodes",
      actions: ["ec2:CreateFleet", "ec2:CreateLaunchTemplate", "ec2:RunInstances"],
      resources: ["*"],
      conditions: alsoTagged("node-class", "node-pool"),
    },
    {
      sid: "TagInterfaces",
      actions: ["ec2:CreateNetworkInterface"],
      resources: ["*"],
      conditions: alsoTagged("cni-node"),
    },
    {
      sid: "TagVolumes",
      actions: ["ec2:CreateSnapshot", "ec2:CreateVolume"],
      resources: ["snapshot", "volume"].map((type) => `arn:${partition}:ec2:*:*:${type}/*`),
      conditions: ours,
    },
    {
      sid: "TagLoadBalancers",
      actions: [...balancing, "ec2:CreateSecurityGroup", "shield:CreateProtection", "shield:TagResource"],
      resources: ["*"],
      conditions: ours,
    },
  ];
}
