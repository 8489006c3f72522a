import { isToken, quote, suggest, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const unknownPodRange: Rule<NodePoolSubject> = {
  name: "gke/unknown-pod-range",
  severity: "error",
  summary: "A pool's pod range is one of its subnet's.",
  *check({ pool: { podRange }, cluster: { podRanges } }) {
    if (podRange === undefined || isToken(podRange) || podRanges === undefined || podRanges.includes(podRange)) return;
    yield {
      path: ["podRange"],
      message: `The cluster's subnet has no pod range named ${quote(podRange)}.`,
      fix: `${suggest(podRange, podRanges)} "network.additionalPodRanges" adds one.`,
    };
  },
};
