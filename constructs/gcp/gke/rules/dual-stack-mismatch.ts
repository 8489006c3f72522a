import type { Rule } from "../../../core";
import { isNewGkeNetwork } from "../network";
import type { GkeSpec } from "../schema";

export const dualStackMismatch: Rule<GkeSpec> = {
  name: "gke/dual-stack-mismatch",
  severity: "error",
  summary: "Dual stack needs Dataplane V2, and `ipv6Access` needs dual stack.",
  *check({ network }) {
    if (network.dualStack && network.datapath !== "DATAPLANE_V2") {
      yield {
        path: ["network", "dualStack"],
        message: "GKE offers dual stack only with Dataplane V2.",
        fix: 'Remove this key, or "datapath".',
      };
    }
    if (!network.dualStack && isNewGkeNetwork(network) && network.ipv6Access !== undefined) {
      yield {
        path: ["network", "ipv6Access"],
        message: "This network has no IPv6 addresses.",
        fix: 'Set "dualStack: true", or remove this key.',
      };
    }
  },
};
