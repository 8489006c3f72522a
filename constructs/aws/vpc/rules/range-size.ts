import { isToken } from "../../../core/tokens";
import { parseRange } from "../../../core/cidr";
import type { Rule } from "../../../core/rule";
import { subnetsOf, type NetworkSubject } from "./subject";

const LARGEST = 16;
const SMALLEST = 28;

export const rangeSize: Rule<NetworkSubject> = {
  name: "network/range-size",
  severity: "error",
  summary: "A VPC or subnet is larger or smaller than AWS allows.",
  *check({ network }) {
    if (!isToken(network.cidr) && parseRange(network.cidr).prefix < LARGEST) {
      yield {
        path: ["cidr"],
        message: `${network.cidr} is larger than a VPC can be.`,
        fix: `Use a /${LARGEST} or smaller.`,
      };
    }
    const tooSmall = subnetsOf(network).filter(({ range }) => parseRange(range).prefix > SMALLEST);
    if (tooSmall.some(({ isGiven }) => !isGiven)) {
      yield {
        path: ["cidr"],
        message: `${network.cidr} is too small: its subnets would be smaller than a /${SMALLEST}, which AWS refuses.`,
        fix: 'Use a /16, or at the least a /22. Every pod takes an address. For another layout, set "subnets".',
      };
    }
    for (const { path, range } of tooSmall.filter(({ isGiven }) => isGiven)) {
      yield { path, message: `${range} is smaller than a subnet can be.`, fix: `Use a /${SMALLEST} or larger.` };
    }
  },
};
