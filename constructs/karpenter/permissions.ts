import { isToken, known } from "../core/tokens";
import type { PolicyStatement } from "../aws/fields";
import { derivedRoleName, type Naming } from "../aws/names";
import type { EksFacts } from "../aws/eks/facts";
import type { KarpenterSpec } from "./schema";
import { usesZonalShift } from "./network";
import { isAtLeast } from "./versions";
import { needsWindowsRole, windowsRoleNaming } from "./windows";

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
