import type { Rule } from "../../../../constructs/core/rule";
import type { GkeClusterSpec } from "../../schema";

export const noDeletionProtection: Rule<GkeClusterSpec> = {
  name: "production/no-deletion-protection",
  severity: "error",
  summary: "The cluster has no deletion protection.",
  *check(spec) {
    if (spec.existing || spec.deletionProtection) return;
    yield {
      path: ["deletionProtection"],
      message: "One destroy, or one replacement, deletes this cluster.",
      fix: "Remove the key.",
    };
  },
};
