import { known, quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { isNewGkeNetwork } from "../network";

export const sameSecondaryRange: Rule<GkeSpec> = {
  name: "gke/same-secondary-range",
  severity: "error",
  summary: "Pods and Services do not share a secondary range.",
  *check({ network }) {
    if (isNewGkeNetwork(network) || known(network.podRange) === undefined || network.podRange !== network.serviceRange)
      return;
    yield {
      path: ["network", "serviceRange"],
      message: `The pods use ${quote(network.podRange)} already.`,
      fix: "Name another range, or remove the key to let GKE use its own.",
    };
  },
};
