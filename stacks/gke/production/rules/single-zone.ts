import type { Rule } from "../../../../constructs/core/rule";
import { isZone } from "../../../../constructs/gcp/fields";
import type { GkeClusterSpec } from "../../schema";

export const singleZone: Rule<GkeClusterSpec> = {
  name: "production/single-zone",
  severity: "error",
  summary: "One zone's outage would stop the cluster: it has one NAT gateway, or a zonal control plane.",
  *check({ existing, location }) {
    if (existing || !isZone(location)) return;
    yield {
      path: ["location"],
      message: "A zonal control plane is down during each upgrade, and when its zone fails.",
      fix: "Name a region. That replaces a running cluster.",
    };
  },
};
