import { known, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const poolSize: Rule<NodePoolSubject> = {
  name: "gke/pool-size",
  severity: "error",
  summary: "A pool has either a count or autoscaling bounds, and those are in order.",
  *check({ pool: { count, autoscaling } }) {
    if (autoscaling === undefined) {
      if (count !== undefined) return;
      yield {
        path: [],
        message: "This pool has no size, so GKE would make it without nodes.",
        fix: 'Give "count" or "autoscaling".',
      };
      return;
    }
    if (count !== undefined) {
      yield {
        path: ["count"],
        message: "Terraform would hold this count and the autoscaler would change it, each undoing the other.",
        fix: 'Remove "count", or write "count: null" if it is inherited. "autoscaling.initial" sets the size to start with.',
      };
    }
    const [min, max, initial] = [autoscaling.min, autoscaling.max, autoscaling.initial].map(known);
    if (min !== undefined && max !== undefined && min > max) {
      yield {
        path: ["autoscaling", "min"],
        message: `The minimum, ${min}, is above the maximum, ${max}.`,
        fix: 'Lower "min", or raise "max".',
      };
    } else if (initial !== undefined && (initial < (min ?? 0) || initial > (max ?? Infinity))) {
      yield {
        path: ["autoscaling", "initial"],
        message: `The initial size, ${initial}, is outside this pool's bounds.`,
        fix: 'Write a number from "min" to "max", or remove it to start at "min".',
      };
    }
  },
};
