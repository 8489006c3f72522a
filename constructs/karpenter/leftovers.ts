import type { Leftovers } from "../kubernetes/teardown/leftovers";

/** A node class holds an instance profile, and a NodePool could still launch a node. */
export const KARPENTER_NODES: Leftovers = {
  releaseName: "karpenter-teardown",
  refusal: "karpenter-nodes-remain-run-again-when-they-are-gone",
  kinds: [
    { group: "karpenter.sh", resource: "nodepools" },
    { group: "karpenter.sh", resource: "nodeclaims" },
    { group: "karpenter.k8s.aws", resource: "ec2nodeclasses" },
  ],
  nodeLabel: "karpenter.sh/nodepool",
  defaultTimeout: "10m",
};
