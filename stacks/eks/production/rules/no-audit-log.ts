import type { Rule } from "../../../../constructs/core/rule";
import { isToken } from "../../../../constructs/core/tokens";
import type { EksClusterSpec } from "../../schema";

export const noAuditLog: Rule<EksClusterSpec> = {
  name: "production/no-audit-log",
  severity: "error",
  summary: "The control plane writes no audit log.",
  *check(spec) {
    if (spec.existing || isToken(spec.logs.types) || spec.logs.types.includes("audit")) return;
    yield {
      path: ["logs", "types"],
      message: "Nothing records who changed what in this cluster.",
      fix: 'Add "audit".',
    };
  },
};
