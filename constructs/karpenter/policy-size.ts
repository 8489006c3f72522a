import { ROLE_NAME_LIMIT, type PolicyStatement } from "../aws/fields";
import { derivedName } from "../aws/names";
import { partitionOf } from "../aws/partition";
import type { EksFacts } from "../aws/eks/facts";
import { policyDocument, policySize } from "../aws/iam/policy";
import { consumerStatements, QUEUE_NAME_LIMIT } from "../aws/queue/schema";
import type { KarpenterSpec } from "./schema";
import { extraStatements, nodeRoleNaming } from "./permissions";
import { isAtLeast } from "./versions";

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
