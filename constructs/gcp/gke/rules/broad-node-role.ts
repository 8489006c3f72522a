import { quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

export const broadNodeRole: Rule<GkeSpec> = {
  name: "gke/broad-node-role",
  severity: "warning",
  summary: "Any pod on the host's network can act as its node's service account.",
  *check({ nodeServiceAccount: { roles } }) {
    for (const [index, role] of roles.entries()) {
      if (!/^roles\/(owner|editor|.*[aA]dmin)$/.test(role)) continue;
      yield {
        path: ["nodeServiceAccount", "roles", index],
        message: `Whoever takes over one node would have ${quote(role)} on the whole project.`,
        fix: "Grant it to the pods that need it, through Workload Identity.",
      };
    }
  },
};
