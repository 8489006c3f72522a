import type { Rule } from "../../../../core";
import { selectedSubnets, type ClassSubject } from "../subject";

export const noMatchingSubnet: Rule<ClassSubject> = {
  name: "karpenter/no-matching-subnet",
  severity: "error",
  summary: "On a network that Keelson makes, no subnet has the tags that a node class selects.",
  *check({ nodeClass, cluster }) {
    const selected = selectedSubnets(nodeClass, cluster);
    if (selected === undefined || selected.private || selected.public) return;
    yield {
      path: ["subnetSelectorTerms"],
      message: "No subnet of this cluster's network has these tags, so no node would ever be launched.",
      fix: `Remove the selector to use the private subnets, whose tags are ${JSON.stringify(cluster.network?.privateSubnetTags)}.`,
    };
  },
};
