import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const poolOnAutopilot: Rule<NodePoolSubject> = {
  name: "gke/pool-on-autopilot",
  severity: "error",
  summary: "An Autopilot cluster takes no node pool.",
  *check({ cluster }) {
    if (!cluster.autopilot) return;
    yield {
      path: [],
      message: "An Autopilot cluster makes its own nodes, and GKE refuses a pool.",
      fix: "Remove the pool, or use a Standard cluster.",
    };
  },
};
