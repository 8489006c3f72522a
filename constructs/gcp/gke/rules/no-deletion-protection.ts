import type { Rule } from "../../../core";
import type { GkeSpec } from "../schema";

export const noGkeDeletionProtection: Rule<GkeSpec> = {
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
