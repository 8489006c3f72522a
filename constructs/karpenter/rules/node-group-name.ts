import { selectorsByGroupKey } from "../../aws/eks/node-groups/name-label";
import type { Rule } from "../../core";
import type { KarpenterSubject } from ".";

export const controllerSelectsGroupKey: Rule<KarpenterSubject> = {
  name: "karpenter/node-group-name",
  severity: "error",
  summary: "The controller selects a node group by its key, which is not the name that EKS puts on the nodes.",
  check: ({ karpenter: { nodeSelector, values }, cluster }) => selectorsByGroupKey(cluster, { nodeSelector, values }),
};
