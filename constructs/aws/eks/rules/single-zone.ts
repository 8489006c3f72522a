import type { Rule } from "../../../core";
import { isNewNetwork } from "../../vpc/schema";
import type { NewClusterSpec } from "../schema";

export const singleZone: Rule<NewClusterSpec> = {
  name: "production/single-zone",
  severity: "error",
  summary: "One zone's outage would stop the cluster: it has one NAT gateway, or a zonal control plane.",
  *check(spec) {
    if (!isNewNetwork(spec.network) || spec.network.nat !== "single") return;
    yield {
      path: ["network", "nat"],
      message: "When the zone of the one NAT gateway fails, every zone loses its way out.",
      fix: 'Write "per-zone".',
    };
  },
};
