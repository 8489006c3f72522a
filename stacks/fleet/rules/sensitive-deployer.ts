import type { Rule } from "../../../constructs/core/rule";
import type { ContentsSpec } from "../../contents/schema";
import type { FleetCluster } from "../cluster-kind";
import { partsOf, referenceOf } from "../intrinsics";

export const sensitiveDeployer: Rule<FleetCluster<ContentsSpec & { readonly deployers?: readonly string[] }>> = {
  name: "eks/sensitive-deployer",
  severity: "error",
  summary: "A deployer comes from a sensitive variable, which Terraform refuses as a resource key.",
  *check({ spec: { deployers = [] }, fleet }) {
    const parts = [referenceOf(deployers), ...deployers.flatMap(partsOf)];
    if (
      !parts.some(
        (part) => typeof part === "object" && part.form === "$variable" && fleet.variables[part.text]?.sensitive,
      )
    )
      return;
    yield {
      path: ["deployers"],
      message: "Each deployer's ARN becomes part of a Terraform address, so it cannot be sensitive.",
      fix: 'Remove "sensitive" from the variable, or give the role through "access".',
    };
  },
};
