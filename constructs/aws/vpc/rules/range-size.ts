import { known, parseRange, type Rule } from "../../../core";
import { parentKey, type Tier } from "../subnets";
import { subnetsOf, type NetworkSubject } from "./subject";

const LARGEST = 16;
const SMALLEST = 28;

const FIXES: Partial<Record<Tier, string>> = {
  controlPlane: 'Use a /19 or larger, or give each zone a "controlPlane" range in "subnets".',
  pods: "Use a /16. Every pod takes an address.",
};

export const rangeSize: Rule<NetworkSubject> = {
  name: "network/range-size",
  severity: "error",
  summary: "A VPC or subnet is larger or smaller than AWS allows.",
  *check({ network }) {
    const tooSmall = subnetsOf(network).filter(({ range }) => parseRange(range).prefix > SMALLEST);
    for (const key of ["cidr", "podCidr"] as const) {
      const range = known(network[key]);
      if (range !== undefined && parseRange(range).prefix < LARGEST) {
        yield { path: [key], message: `${range} is larger than a VPC can be.`, fix: `Use a /${LARGEST} or smaller.` };
      }
      const derived = tooSmall.find(({ tier, isGiven }) => !isGiven && parentKey(tier) === key);
      if (derived === undefined) continue;
      yield {
        path: [key],
        message: `${range} is too small: its subnets would be smaller than a /${SMALLEST}, which AWS refuses.`,
        fix:
          FIXES[derived.tier] ??
          'Use a /16, or at the least a /22. Every pod takes an address. For another layout, set "subnets".',
      };
    }
    for (const { path, range } of tooSmall.filter(({ isGiven }) => isGiven)) {
      yield { path, message: `${range} is smaller than a subnet can be.`, fix: `Use a /${SMALLEST} or larger.` };
    }
  },
};
