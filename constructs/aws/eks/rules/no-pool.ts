import type { Rule } from "../../../core";
import { isAutoModeOnly } from "../facts";
import type { NewClusterSubject } from "./subject";

export const noPool: Rule<NewClusterSubject> = {
  name: "auto-mode/no-pool",
  severity: "warning",
  summary: "An Auto Mode cluster has no pool for its pods.",
  *check({ cluster, resolved }) {
    if (!cluster.autoMode || !isAutoModeOnly(cluster) || cluster.autoMode.builtInPools.length > 0) return;
    if (resolved.nodes().length > 0) return;
    yield {
      path: ["autoMode", "builtInPools"],
      message: "The cluster has no pool, so no pod would get a node.",
      fix: 'List a built-in pool, or add one under "nodePools".',
    };
  },
};
