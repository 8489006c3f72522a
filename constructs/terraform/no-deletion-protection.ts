import type { Rule } from "../core";

/** Each cloud has a `fix` of its own, because their defaults differ. */
export function noDeletionProtection(fix: string): Rule<{ readonly deletionProtection?: unknown }> {
  return {
    name: "production/no-deletion-protection",
    severity: "error",
    summary: "The cluster has no deletion protection.",
    *check({ deletionProtection }) {
      if (deletionProtection) return;
      yield { path: ["deletionProtection"], message: "One destroy, or one replacement, deletes this cluster.", fix };
    },
  };
}
