import { overlaps, quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { knownRanges } from "../network";

export const overlappingRanges: Rule<GkeSpec> = {
  name: "gke/overlapping-ranges",
  severity: "error",
  summary: "The ranges of a cluster's nodes, pods, Services and control plane are apart.",
  *check({ network }) {
    const ranges = knownRanges(network);
    for (const [index, { key, path, text, range }] of ranges.entries()) {
      const other = ranges.slice(0, index).find((earlier) => overlaps(earlier.range, range));
      if (other === undefined) continue;
      yield {
        path,
        message: `${quote(text)} overlaps "${other.key}", which is ${quote(other.text)}.`,
        fix: `Give "${key}" a range outside the others.`,
      };
    }
  },
};
