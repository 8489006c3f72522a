import { overlaps, parseRange, quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { knownRanges } from "../network";

const UNUSABLE = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"];
const LONGEST_PREFIX = 29;

export const unusableRange: Rule<GkeSpec> = {
  name: "gke/unusable-range",
  severity: "error",
  summary: "A subnet cannot hold loopback, link-local or multicast addresses, nor be smaller than a /29.",
  *check({ network }) {
    for (const { use, path, text, range } of knownRanges(network)) {
      const block = UNUSABLE.find((one) => overlaps(parseRange(one), range));
      if (block !== undefined) {
        yield {
          path,
          message: `${quote(text)} overlaps ${block}, which no VPC may use.`,
          fix: "Use a private range, such as one in 10.0.0.0/8.",
        };
      } else if (use !== "controlPlane" && range.prefix > LONGEST_PREFIX) {
        yield {
          path,
          message: `${quote(text)} is smaller than the smallest range of a subnet, a /${LONGEST_PREFIX}.`,
          fix: "Use a larger range, such as a /20.",
        };
      }
    }
  },
};
