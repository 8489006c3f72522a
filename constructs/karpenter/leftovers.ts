import { isToken } from "../core/tokens";
import type { Leftovers } from "../kubernetes/teardown/leftovers";
import { isAtLeast } from "./versions";

/** Every kind of the `karpenter-crd` chart, with the version that brought it. */
const KINDS = [
  { group: "karpenter.sh", resource: "nodepools", since: "1.0.0" },
  { group: "karpenter.sh", resource: "nodeclaims", since: "1.0.0" },
  { group: "karpenter.k8s.aws", resource: "ec2nodeclasses", since: "1.0.0" },
  { group: "karpenter.sh", resource: "nodeoverlays", since: "1.7.0" },
  { group: "autoscaling.x-k8s.io", resource: "capacitybuffers", since: "1.14.0" },
];

/** A node class holds an instance profile, a NodePool could still launch a node, and the rest would go with their CRDs. */
export function karpenterLeftovers(version: string): Leftovers {
  return {
    releaseName: "karpenter-teardown",
    refusal: "karpenter-nodes-remain-run-again-when-they-are-gone",
    kinds: KINDS.filter(({ since }) => isToken(version) || isAtLeast(version, since)),
    nodeLabel: "karpenter.sh/nodepool",
    defaultTimeout: "10m",
  };
}
