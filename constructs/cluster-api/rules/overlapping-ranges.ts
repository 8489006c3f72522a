import { isToken, overlaps, parseRange, type Rule } from "../../core";
import type { ClusterTemplate } from "../template";

const PAIRS = [
  ["podCidr", "cidr"],
  ["serviceCidr", "cidr"],
  ["serviceCidr", "podCidr"],
] as const;

export const templateRangesOverlap: Rule<ClusterTemplate> = {
  name: "cluster-api/overlapping-ranges",
  severity: "error",
  summary: "The ranges of a cluster's VPC, pods and Services overlap.",
  *check({ network }) {
    for (const [key, other] of PAIRS) {
      const [a, b] = [network[key], network[other]];
      if (isToken(a) || isToken(b) || !overlaps(parseRange(a), parseRange(b))) continue;
      yield {
        path: ["network", key],
        message: `"${key}" (${a}) overlaps "${other}" (${b}), so traffic would go to the wrong place.`,
        fix: "Give the VPC, the pods and the Services ranges that lie apart.",
      };
    }
  },
};
