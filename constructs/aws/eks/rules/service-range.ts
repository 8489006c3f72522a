import { listOf, overlaps, parseRange, PRIVATE_RANGES, rangeHolding, type Rule } from "../../../core";
import { addressesOf } from "../networking/vpc-cni";
import type { NewClusterSubject } from "./subject";

export const serviceRange: Rule<NewClusterSubject> = {
  name: "eks/service-range",
  severity: "error",
  summary: "The range for Services is not private, is of the wrong size, or overlaps the VPC.",
  *check({ cluster, vpc }) {
    const { services: serviceCidr, vpc: vpcRanges } = addressesOf(cluster, vpc);
    if (serviceCidr === undefined) return;
    const path = ["serviceCidr"];
    const range = parseRange(serviceCidr);
    const taken = vpcRanges.find((other) => overlaps(range, parseRange(other)));
    if (range.prefix < 12 || range.prefix > 24) {
      yield { path, message: `EKS refuses a /${range.prefix} for Services.`, fix: "Use a size from /12 to /24." };
    } else if (!rangeHolding(PRIVATE_RANGES, serviceCidr)) {
      yield {
        path,
        message: `${serviceCidr} is not in a range that EKS takes for Services.`,
        fix: `Use a part of ${listOf(PRIVATE_RANGES)}.`,
      };
    } else if (taken !== undefined) {
      yield {
        path,
        message: `${serviceCidr} overlaps the VPC's range, ${taken}.`,
        fix: "Choose another, or remove the key to let EKS choose.",
      };
    }
  },
};
