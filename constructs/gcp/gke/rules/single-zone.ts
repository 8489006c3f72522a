import type { Rule } from "../../../core";
import { isZone } from "../../fields";
import type { GkeSpec } from "../schema";

export const zonalControlPlane: Rule<GkeSpec> = {
  name: "production/single-zone",
  severity: "error",
  summary: "One zone's outage would stop the cluster: it has one NAT gateway, or a zonal control plane.",
  *check({ location }) {
    if (!isZone(location)) return;
    yield {
      path: ["location"],
      message: "A zonal control plane is down during each upgrade, and when its zone fails.",
      fix: "Name a region. That replaces a running cluster.",
    };
  },
};
