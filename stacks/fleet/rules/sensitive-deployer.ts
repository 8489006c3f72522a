import type { Rule } from "../../../constructs/core";
import type { ContentsSpec } from "../../contents/schema";
import type { FleetCluster } from "../cluster-kind";
import { sensitiveIn } from "../terraform";

export const sensitiveDeployer: Rule<FleetCluster<ContentsSpec & { readonly deployers?: readonly string[] }>> = {
  name: "eks/sensitive-deployer",
  severity: "error",
  summary: "A deployer comes from a sensitive variable, which Terraform refuses as a resource key.",
  *check(cluster) {
    if (sensitiveIn(cluster, "infra", cluster.spec.deployers) === undefined) return;
    yield {
      path: ["deployers"],
      message: "Each deployer's ARN becomes part of a Terraform address, so it cannot be sensitive.",
      fix: 'Remove "sensitive" from the variable, or give the role through "access".',
    };
  },
};
