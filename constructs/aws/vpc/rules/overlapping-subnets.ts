import { contains, known, overlaps, parseRange, type Rule } from "../../../core";
import { parentKey } from "../subnets";
import { subnetsOf, type NetworkSubject } from "./subject";

export const overlappingSubnets: Rule<NetworkSubject> = {
  name: "network/overlapping-subnets",
  severity: "error",
  summary: "A subnet overlaps another, or lies outside its VPC.",
  *check({ network }) {
    const subnets = subnetsOf(network);
    for (const [index, { range, path, tier, isGiven }] of subnets.entries()) {
      if (!isGiven) continue;
      const other = subnets.slice(0, index).find((earlier) => overlaps(parseRange(earlier.range), parseRange(range)));
      const parent = known(network[parentKey(tier)]);
      if (parent !== undefined && !contains(parseRange(parent), parseRange(range))) {
        const what = tier === "pods" ? "the range for pods" : "the VPC's range";
        yield { path, message: `${range} is not inside ${what}.`, fix: `Choose a part of ${parent}.` };
      } else if (other !== undefined) {
        yield {
          path,
          message: `${range} overlaps ${other.range}, the ${other.tier} subnet of ${other.zone}.`,
          fix: 'Choose another range, or move the other subnet in "subnets".',
        };
      }
    }
  },
};
