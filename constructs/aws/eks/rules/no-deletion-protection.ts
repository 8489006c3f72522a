import type { Rule } from "../../../core";
import type { NewClusterSpec } from "../schema";

export const noDeletionProtection: Rule<NewClusterSpec> = {
  name: "production/no-deletion-protection",
  severity: "error",
  summary: "The cluster has no deletion protection.",
  *check(spec) {
    if (spec.deletionProtection) return;
    yield {
      path: ["deletionProtection"],
      message: "One destroy, or one replacement, deletes this cluster.",
      fix: "Set it to true.",
    };
  },
};
