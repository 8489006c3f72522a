import type { Rule } from "../../../core/rule";
import type { ClusterSpec } from "../schema";

export const noDeletionProtection: Rule<ClusterSpec> = {
  name: "production/no-deletion-protection",
  severity: "error",
  summary: "The cluster has no deletion protection.",
  *check(spec) {
    if (spec.deletionProtection) return;
    yield {
      path: ["deletionProtection"],
      message: "One destroy, or one replacement, deletes this cluster.",
      fix: "Remove the key.",
    };
  },
};
