import { isToken, type Rule } from "../../../core";
import type { NewClusterSpec } from "../schema";

export const noAuditLog: Rule<NewClusterSpec> = {
  name: "production/no-audit-log",
  severity: "error",
  summary: "The control plane writes no audit log.",
  *check(spec) {
    if (isToken(spec.logs.types) || spec.logs.types.includes("audit")) return;
    yield {
      path: ["logs", "types"],
      message: "Nothing records who changed what in this cluster.",
      fix: 'Add "audit".',
    };
  },
};
