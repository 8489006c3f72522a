import { hasToken, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { isNewGkeNetwork } from "../network";

export const sharedVpcNeedsRange: Rule<GkeSpec> = {
  name: "gke/shared-vpc-needs-range",
  severity: "error",
  summary: "GKE cannot add a pod range to a subnet of another project.",
  *check({ project, network }) {
    if (isNewGkeNetwork(network) || network.project === undefined || network.podRange !== undefined) return;
    if (hasToken([project, network.project]) || network.project === project) return;
    yield {
      path: ["network", "podRange"],
      message: "This is a Shared VPC, where GKE cannot add a range for the pods.",
      fix: `Give "podRange" the name of one of the subnet's secondary ranges.`,
    };
  },
};
