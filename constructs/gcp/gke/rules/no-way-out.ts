import type { GkeSpec } from "../schema";
import { isNewGkeNetwork } from "../network";
import type { Rule } from "../../../core";

export const noWayOut: Rule<GkeSpec> = {
  name: "gke/no-way-out",
  severity: "warning",
  summary: "Private nodes without Cloud NAT cannot pull images from outside Google.",
  *check({ network, privateNodes }) {
    if (!privateNodes || !isNewGkeNetwork(network) || network.nat !== false) return;
    yield {
      path: ["network", "nat"],
      message: "These nodes have no public address and no NAT, so they reach only Google's APIs and registries.",
      fix: "Remove this key, or waive the rule if all images are in Artifact Registry.",
    };
  },
};
