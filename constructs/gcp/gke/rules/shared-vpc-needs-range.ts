import { hasToken } from "../../../core/tokens";
import type { ClusterSpec } from "../schema";
import { isNewNetwork } from "../network";
import type { Rule } from "../../../core/rule";

export const sharedVpcNeedsRange: Rule<ClusterSpec> = {
  name: "gke/shared-vpc-needs-range",
  severity: "error",
  summary: "GKE cannot add a pod range to a subnet of another project.",
  *check({ project, network }) {
    if (isNewNetwork(network) || network.project === undefined || network.podRange !== undefined) return;
    if (hasToken([project, network.project]) || network.project === project) return;
    yield {
      path: ["network", "podRange"],
      message: "This is a Shared VPC, where GKE cannot add a range for the pods.",
      fix: `Give "podRange" the name of one of the subnet's secondary ranges.`,
    };
  },
};
