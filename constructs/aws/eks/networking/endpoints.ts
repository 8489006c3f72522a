// The VPC endpoints that a cluster without NAT needs, by the short names of their services.
import type { PolicyStatement } from "../../fields";
import { isIsolated } from "../../vpc/schema";
import { listedAddons } from "../addons/schema";
import type { AwsNeeds } from "../facts";
import type { ExistingClusterSpec, NewClusterSpec } from "../schema";

/** For a node to get its addresses and pull images from ECR, whose layers are in S3, and for its pods to get credentials. */
const FOR_NODES = ["ec2", "ecr.api", "ecr.dkr", "s3", "sts", "eks-auth"];

const FOR_EKS_ADDONS: Readonly<Record<string, readonly string[]>> = {
  "amazon-cloudwatch-observability": ["logs", "monitoring"],
  "aws-efs-csi-driver": ["elasticfilesystem"],
  "aws-fsx-csi-driver": ["fsx"],
};

/** The services whose endpoint has the name of their IAM prefix, and those where it has another. */
const SAME_NAME = `autoscaling dynamodb ec2 eks elasticfilesystem elasticloadbalancing events kms lambda logs s3
  secretsmanager sns sqs ssm sts xray`.split(/\s+/);
const BY_IAM_PREFIX: ReadonlyMap<string, string> = new Map([
  ...SAME_NAME.map((name) => [name, name] as const),
  ["cloudwatch", "monitoring"],
  ["ecr", "ecr.api"],
  ["kinesis", "kinesis-streams"],
]);

/** Whether the cluster's own nodes have no way to the internet. */
export function isIsolatedCluster(spec: NewClusterSpec | ExistingClusterSpec): boolean {
  return "network" in spec ? isIsolated(spec.network) && !hasOnlyPublicNodes(spec) : spec.isolated;
}

/** Whether every node of the cluster's own is in a public subnet, and so needs neither NAT nor endpoints. */
function hasOnlyPublicNodes({ nodeGroups, fargateProfiles, autoMode }: NewClusterSpec): boolean {
  const groups = Object.values(nodeGroups);
  return (
    groups.length > 0 && groups.every((group) => group.public) && !autoMode && Object.keys(fargateProfiles).length === 0
  );
}

/** Whether any pod may run where there is no way to the internet. Every node group may be public, and a pool's nodes not. */
export function hasIsolatedNodes(spec: NewClusterSpec | ExistingClusterSpec, installed: readonly AwsNeeds[]): boolean {
  if (isIsolatedCluster(spec)) return true;
  return "network" in spec && isIsolated(spec.network) && installed.some(({ hasPrivateNodes }) => hasPrivateNodes);
}

/** The services that need an endpoint, for the nodes and all that is on them. */
export function endpointsNeeded(spec: NewClusterSpec, installed: readonly AwsNeeds[]): string[] {
  if (!hasIsolatedNodes(spec, installed)) return [];
  const needs = [
    ...listedAddons(spec.eksAddons).map(([name, { statements }]) => ({ endpoints: FOR_EKS_ADDONS[name], statements })),
    ...installed,
  ];
  const called = needs.flatMap(({ statements = [] }) => servicesCalledUnder(statements));
  return [
    ...FOR_NODES,
    ...needs.flatMap(({ endpoints = [] }) => endpoints),
    ...called.flatMap((prefix) => BY_IAM_PREFIX.get(prefix) ?? []),
  ];
}

/** The services that a role's pods call themselves. */
export function servicesCalledUnder(statements: readonly PolicyStatement[]): string[] {
  const actions = statements
    .filter((one) => one.effect !== "Deny" && !isForAnotherService(one))
    .flatMap((one) => one.actions);
  return [...new Set(actions.map((action) => action.split(":")[0]?.toLowerCase() ?? ""))];
}

/** Whether it grants a key that EBS or another service uses on the role's behalf. */
function isForAnotherService({ actions, conditions }: PolicyStatement): boolean {
  const isForKey = actions.every((action) => action.startsWith("kms:"));
  return isForKey && (conditions !== undefined || actions.some((action) => action.includes("WithoutPlaintext")));
}
