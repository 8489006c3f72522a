import type { EksFacts } from "../aws/eks/facts";
import { ROLE_NAME_LIMIT, type PolicyStatement } from "../aws/fields";
import { policyDocument, policySize } from "../aws/iam/policy";
import { derivedName, derivedRoleName, partitionOf, type Naming } from "../aws/names";
import { consumerStatements, QUEUE_NAME_LIMIT } from "../aws/queue/schema";
import { isToken, known } from "../core";
import { needsWindowsRole, windowsRoleNaming } from "./node-pools/rules/subject";
import type { KarpenterSpec } from "./schema";
import { usesZonalShift } from "./values";
import { isAtLeast } from "./versions";

const SPOT = "spot.amazonaws.com";

/** Where a cluster is. */
export interface Location {
  readonly partition: string;
  readonly region: string;
  readonly accountId: string;
  /** The cluster's ARN. */
  readonly arn: string;
}

export function controllerRoleNaming({ controllerRoleName: name }: KarpenterSpec, cluster: EksFacts): Naming {
  return name ? { name } : derivedRoleName(cluster, "karpenter");
}

export function nodeRoleNaming({ nodeRoleName, nodeRoleArn }: KarpenterSpec, cluster: EksFacts): Naming {
  const name = nodeRoleName ?? known(nodeRoleArn)?.split("/").at(-1);
  return name ? { name } : derivedRoleName(cluster, "karpenter-node");
}

/** What the controller needs beyond the module's own policy, apart from its queue. */
export function extraStatements(karpenter: KarpenterSpec, cluster: EksFacts, at: Location): PolicyStatement[] {
  return [
    // EC2 creates this role as the first caller that asks for Spot in an account. No state holds it, so no destroy deletes it.
    {
      sid: "AllowSpotRoleCreation",
      actions: ["iam:CreateServiceLinkedRole"],
      resources: [`arn:${at.partition}:iam::*:role/aws-service-role/${SPOT}/AWSServiceRoleForEC2Spot`],
      conditions: { StringEquals: { "iam:AWSServiceName": SPOT } },
    },
    ...versionStatements(karpenter, cluster, at),
    ...nodeClassStatements(karpenter, cluster, at),
    ...karpenter.policyStatements,
  ];
}

/** The calls that Karpenter learnt after the module's version was released. */
function versionStatements(karpenter: KarpenterSpec, cluster: EksFacts, at: Location): PolicyStatement[] {
  const { version, moduleVersion } = karpenter;
  const lacks = (since: string, inModule: string): boolean =>
    (isToken(version) || isAtLeast(version, since)) && !isAtLeast(moduleVersion, inModule);
  const statements: PolicyStatement[] = [];
  const reads = [
    ...(lacks("1.12.0", "21.19.0") ? ["ec2:DescribeInstanceStatus"] : []),
    ...(lacks("1.11.0", "21.18.0") ? ["ec2:DescribePlacementGroups"] : []),
  ];
  if (reads.length > 0) {
    const conditions = { StringEquals: { "aws:RequestedRegion": at.region } };
    statements.push({ sid: "AllowNewerRegionalReadActions", actions: reads, resources: ["*"], conditions });
  }
  if (lacks("1.11.0", "21.18.0")) {
    statements.push({
      sid: "AllowPlacementGroupAccess",
      actions: ["ec2:CreateFleet", "ec2:RunInstances"],
      resources: [`arn:${at.partition}:ec2:${at.region}:*:placement-group/*`],
    });
  }
  // Also on 21.19.0, which names the cluster as the resource, where Karpenter's own policy names it in a condition.
  if (usesZonalShift(karpenter, cluster)) {
    statements.push({
      sid: "AllowZonalShiftStatusReadOnly",
      actions: ["arc-zonal-shift:GetManagedResource"],
      resources: ["*"],
      conditions: { StringEquals: { "arc-zonal-shift:ResourceIdentifier": at.arn } },
    });
  }
  return statements;
}

/** Access to what the node classes name: other roles, customer keys and SSM parameters. */
function nodeClassStatements(karpenter: KarpenterSpec, cluster: EksFacts, at: Location): PolicyStatement[] {
  const classes = Object.values(karpenter.nodeClasses);
  const arnIn = (service: string, resource: string): string =>
    `arn:${at.partition}:${service}:${at.region}:${at.accountId}:${resource}`;
  const ownRole = nodeRoleNaming(karpenter, cluster).name;
  const windows = windowsRoleNaming(cluster);

  const roles = classes
    .map((one) => (needsWindowsRole(one) ? { role: windows.name ?? `${windows.namePrefix}*` } : one))
    .flatMap(({ role }) => (role === undefined || role === ownRole ? [] : [role]))
    // A node class names a role without its path.
    .flatMap((role) => [role, `*/${role}`].map((path) => `arn:${at.partition}:iam::${at.accountId}:role/${path}`));
  const keys = classes
    .flatMap(({ blockDeviceMappings = [] }) => blockDeviceMappings.flatMap(({ ebs }) => ebs?.kmsKeyID ?? []))
    .filter((key) => !/(^|:)alias\//.test(key))
    .map((key) => (isToken(key) || key.startsWith("arn:") ? key : arnIn("kms", `key/${key}`)));
  const parameters = classes
    .flatMap(({ amiSelectorTerms }) => amiSelectorTerms.flatMap(({ ssmParameter }) => ssmParameter ?? []))
    .filter((name) => !name.startsWith("/aws/service/"))
    .map((name) =>
      name.startsWith("arn:") ? name : arnIn("ssm", `parameter/${name.replace(/^\//, "").replace(/:.*$/, "")}`),
    );

  const statements: PolicyStatement[] = [
    {
      sid: "AllowPassingNodeClassRoles",
      actions: ["iam:PassRole"],
      resources: roles,
      conditions: { StringEquals: { "iam:PassedToService": ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"] } },
    },
    {
      sid: "AllowNodeVolumeKeys",
      actions: [
        "kms:CreateGrant",
        "kms:Decrypt",
        "kms:DescribeKey",
        "kms:GenerateDataKeyWithoutPlaintext",
        "kms:ReEncryptFrom",
        "kms:ReEncryptTo",
      ],
      resources: keys,
      conditions: { StringLike: { "kms:ViaService": `ec2.${at.region}.amazonaws.com*` } },
    },
    { sid: "AllowImageParameters", actions: ["ssm:GetParameter"], resources: parameters },
  ];
  return statements
    .filter(({ resources }) => resources.length > 0)
    .map((statement) => ({ ...statement, resources: [...new Set(statement.resources)] }));
}

/** The size of the module's own statements: their fixed text, and how often they name the cluster, the region and the partition. */
function moduleShare(moduleVersion: string): { fixed: number; cluster: number; arns: number } {
  if (isAtLeast(moduleVersion, "21.19.0")) return { fixed: 5201, cluster: 16, arns: 31 };
  if (isAtLeast(moduleVersion, "21.18.0")) return { fixed: 5027, cluster: 15, arns: 30 };
  return { fixed: 4965, cluster: 15, arns: 29 };
}

/** The size of the controller's inline policy. Where the region is unknown, the shortest is assumed. */
export function controllerPolicySize(karpenter: KarpenterSpec, cluster: EksFacts): number {
  const { name, region = "us-east-1" } = cluster;
  const partition = partitionOf(region);
  const accountId = "0".repeat(12);
  const arnIn = (service: string, resource: string): string =>
    `arn:${partition}:${service}:${region}:${accountId}:${resource}`;

  const { interruptionQueue: queue } = karpenter;
  const queueName = (typeof queue === "object" && queue.name) || derivedName(name, "karpenter", QUEUE_NAME_LIMIT).name;
  const keyArn = typeof queue === "object" && queue.kmsKeyId ? arnIn("kms", `key/${"0".repeat(36)}`) : undefined;
  const ours = [
    ...(queue === false ? [] : consumerStatements(arnIn("sqs", queueName ?? ""), keyArn)),
    ...extraStatements(karpenter, cluster, { partition, region, accountId, arn: arnIn("eks", `cluster/${name}`) }),
  ];

  const share = moduleShare(karpenter.moduleVersion);
  const names = share.cluster * name.length + share.arns * (region.length + partition.length);
  const nodeRole = nodeRoleNaming(karpenter, cluster).name?.length ?? ROLE_NAME_LIMIT;
  return share.fixed + names + nodeRole + sizeOf(ours);
}

/** Terraform writes a list of one as its only item. */
function sizeOf(statements: readonly PolicyStatement[]): number {
  const text = JSON.stringify(policyDocument(statements), (key, value: unknown) =>
    Array.isArray(value) && value.length === 1 && key !== "Statement" ? (value[0] as unknown) : value,
  );
  return policySize(JSON.parse(text));
}
