import { isToken } from "../../../core/tokens";
import { listOf } from "../../../core/wording";
import { contains, overlaps, parseRange } from "../../../core/cidr";
import { PRIVATE_RANGES } from "../../vpc/schema";
import type { Rule } from "../../../core/rule";
import type { NewClusterSubject } from "./subject";

export const serviceRange: Rule<NewClusterSubject> = {
  name: "eks/service-range",
  severity: "error",
  summary: "The range for Services is not private, is of the wrong size, or overlaps the VPC.",
  *check({ cluster: { serviceCidr }, vpc }) {
    if (serviceCidr === undefined || isToken(serviceCidr)) return;
    const path = ["serviceCidr"];
    const range = parseRange(serviceCidr);
    if (range.prefix < 12 || range.prefix > 24) {
      yield { path, message: `EKS refuses a /${range.prefix} for Services.`, fix: "Use a size from /12 to /24." };
    } else if (!PRIVATE_RANGES.some((allowed) => contains(parseRange(allowed), range))) {
      yield {
        path,
        message: `${serviceCidr} is not in a range that EKS takes for Services.`,
        fix: `Use a part of ${listOf(PRIVATE_RANGES)}.`,
      };
    } else if (vpc && !isToken(vpc.cidr) && overlaps(range, parseRange(vpc.cidr))) {
      yield {
        path,
        message: `${serviceCidr} overlaps the VPC's range, ${vpc.cidr}.`,
        fix: "Choose another, or remove the key to let EKS choose.",
      };
    }
  },
};
