import { isToken, quote, type Rule } from "../../../core";
import { additionalPodRanges, isNewGkeNetwork, POD_RANGE, SERVICE_RANGE } from "../network";
import type { GkeSpec } from "../schema";

export const podRangeNameTaken: Rule<GkeSpec> = {
  name: "gke/pod-range-name-taken",
  severity: "error",
  summary: "An additional pod range is neither the first pod range nor the Services' range.",
  *check({ network }) {
    const isNew = isNewGkeNetwork(network);
    const taken = isNew ? [POD_RANGE, SERVICE_RANGE] : [network.podRange, network.serviceRange];
    for (const [index, name] of additionalPodRanges(network).entries()) {
      if (!taken.includes(name) || isToken(name)) continue;
      yield {
        path: ["network", "additionalPodRanges", isNew ? name : index],
        message: `The cluster uses the secondary range ${quote(name)} already.`,
        fix: "Use another name.",
      };
    }
  },
};
