import type { Rule } from "../../../core";
import { provisionsNodes, type GkeSpec } from "../schema";

export const noNodePools: Rule<GkeSpec> = {
  name: "gke/no-node-pools",
  severity: "error",
  summary:
    "Unless GKE provisions its nodes, a cluster has only the pools that it names, so without one nothing can run.",
  *check(spec) {
    if (provisionsNodes(spec) || Object.keys(spec.nodePools).length > 0) return;
    yield {
      path: ["nodePools"],
      message: "This cluster names no pool. GKE's default pool is removed, so it would have no nodes.",
      fix: "Add a pool, such as general: { machineType: e2-standard-2, autoscaling: { min: 1, max: 3 } }.",
    };
  },
};
