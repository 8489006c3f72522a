import { known, valueAt, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

const SELECTORS = { subnetSelectorTerms: "subnets", securityGroupSelectorTerms: "security groups" } as const;

export const missingSelector: Rule<ClassSubject> = {
  name: "karpenter/missing-selector",
  severity: "error",
  summary:
    "A node class names no subnets on a network that Keelson did not make, or no security groups on such a cluster.",
  *check({ nodeClass, cluster }) {
    const isKnown = { subnetSelectorTerms: cluster.network, securityGroupSelectorTerms: cluster.capacity };
    for (const [key, what] of Object.entries(SELECTORS)) {
      if (valueAt(isKnown, [key]) !== undefined || valueAt(nodeClass, [key]) !== undefined) continue;
      yield {
        path: [key],
        message: `Keelson did not make this network, so it does not know the nodes' ${what}.`,
        fix: `Add ${key}, such as [{ tags: { karpenter.sh/discovery: ${known(cluster.name) ?? "NAME"} } }] or a list of IDs.`,
      };
    }
  },
};
