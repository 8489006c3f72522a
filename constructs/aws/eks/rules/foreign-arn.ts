import { isToken, known, type Path, type Rule } from "../../../core";
import { isNewNetwork } from "../../vpc/schema";
import { partitionOf } from "../../names";
import { listedAddons } from "../addons/schema";
import { principalsOf, type EksSubject } from "./subject";

interface Named {
  readonly arn?: string;
  readonly path: Path;
  /** Whether it must be in the cluster's own account. */
  readonly isOwn?: boolean;
}

export const foreignArn: Rule<EksSubject> = {
  name: "eks/foreign-arn",
  severity: "error",
  summary: "An ARN is in a partition, account or region where the cluster cannot use it.",
  *check({ cluster }) {
    const region = known(cluster.region);
    const account = known(cluster.accountId);
    const partition = region && partitionOf(region);
    const arns: Named[] = [...principalsOf(cluster), { arn: cluster.assumeRole, path: ["assumeRole"], isOwn: true }];
    arns.push({ arn: cluster.permissionsBoundary, path: ["permissionsBoundary"], isOwn: true });
    if ("network" in cluster) {
      arns.push(
        { arn: cluster.secretsKey, path: ["secretsKey"] },
        { arn: cluster.logs.keyArn, path: ["logs", "keyArn"] },
        { arn: cluster.clusterRoleArn, path: ["clusterRoleArn"], isOwn: true },
        ...(["clusterPolicies", "nodePolicies", "fargatePolicies"] as const).flatMap((key) =>
          Object.entries(cluster[key]).map(([name, arn]) => ({ arn, path: [key, name], isOwn: true })),
        ),
        ...listedAddons(cluster.eksAddons).map(([name, { roleArn }]) => ({
          arn: roleArn,
          path: ["eksAddons", name, "roleArn"],
        })),
        ...Object.entries(cluster.nodeGroups).flatMap(([name, { roleArn, disk }]) => [
          { arn: roleArn, path: ["nodeGroups", name, "roleArn"], isOwn: true },
          { arn: disk.keyArn, path: ["nodeGroups", name, "disk", "keyArn"] },
        ]),
      );
      if (isNewNetwork(cluster.network))
        arns.push({ arn: cluster.network.flowLogsBucketArn, path: ["network", "flowLogsBucketArn"] });
    }
    for (const { arn, path, isOwn } of arns) {
      if (!arn?.startsWith("arn:") || isToken(arn)) continue;
      const [, itsPartition, , itsRegion, itsAccount] = arn.split(":");
      if (partition && itsPartition !== partition) {
        yield {
          path,
          message: `This ARN is in the partition ${itsPartition}, and ${region} is in ${partition}.`,
          fix: `Use one that starts with "arn:${partition}:".`,
        };
      } else if (region && itsRegion && itsRegion !== region) {
        yield {
          path,
          message: `This key is in ${itsRegion}, and a key works only in its own region.`,
          fix: `Use a key in ${region}.`,
        };
      } else if (isOwn && account && itsAccount !== account && itsAccount !== "aws") {
        yield {
          path,
          message: `This is in the account ${itsAccount}, and the cluster is in ${account}.`,
          fix: 'Use one of the cluster\'s account, or correct "accountId".',
        };
      }
    }
  },
};
