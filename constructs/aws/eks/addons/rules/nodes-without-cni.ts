import { isToken, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";

export const nodesWithoutCni: Rule<NewClusterSubject> = {
  name: "eks/nodes-without-cni",
  severity: "warning",
  summary: "Node groups start with nodes on a cluster whose first stack installs no CNI.",
  *check({ cluster: { eksAddons, nodeGroups } }) {
    const hasNodes = Object.values(nodeGroups).some(({ min, desired = min }) => isToken(desired) || desired > 0);
    if (eksAddons["vpc-cni"] !== false || !hasNodes) return;
    yield {
      path: ["eksAddons", "vpc-cni"],
      message:
        "EKS waits for a new group's nodes to be ready, and they are not until a CNI runs. On a new cluster the first stack would wait for the second.",
      fix: 'Apply once with "vpc-cni", install your CNI, then turn "vpc-cni" off and waive this rule.',
    };
  },
};
