import { quote, type Rule } from "../../../core";
import { principalsOf, type EksSubject } from "./subject";

export const duplicatePrincipal: Rule<EksSubject> = {
  name: "eks/duplicate-principal",
  severity: "error",
  summary: "One role or user would get two access entries, and EKS takes one.",
  *check({ cluster, resolved }) {
    const groups = "nodeGroups" in cluster ? Object.entries(cluster.nodeGroups) : [];
    const owners = new Map(groups.map(([name, { roleArn }]) => [roleArn, `the role of the node group ${quote(name)}`]));
    for (const { nodeRoleArn } of resolved.installed)
      if (nodeRoleArn) owners.set(nodeRoleArn, "the role of Karpenter's nodes");
    if ("network" in cluster) {
      owners.set(cluster.remoteNetworks?.roleArn, "the role of the hybrid nodes");
      if (cluster.autoMode) owners.set(cluster.autoMode.nodeRoleArn, "the role of Auto Mode's nodes");
    }
    for (const { arn, path } of principalsOf(cluster)) {
      const owner = owners.get(arn);
      const self = path[0] === "deployers" ? "a deployer" : `the principal of ${quote(path[1])}`;
      if (owner === undefined) owners.set(arn, self);
      else if (owner !== self) {
        yield {
          path,
          message: `This is ${owner} already, and EKS takes one access entry for a principal.`,
          fix: "Remove one of the two, or use another role.",
        };
      }
    }
  },
};
