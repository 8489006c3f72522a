import { quote, type Rule } from "../../../../core";
import type { PoolSubject } from "../subject";

export const invalidBudget: Rule<PoolSubject> = {
  name: "karpenter/invalid-budget",
  severity: "error",
  summary: "A budget has a schedule without a duration, a duration without a schedule, or a reason twice.",
  *check({ pool }) {
    for (const [index, { schedule, duration, reasons = [] }] of (pool.disruption?.budgets ?? []).entries()) {
      const path = ["disruption", "budgets", index];
      if (schedule !== undefined && duration === undefined) {
        yield {
          path,
          message: "This budget has a schedule, and does not say how long it then holds.",
          fix: 'Add a duration, such as "8h".',
        };
      }
      if (schedule === undefined && duration !== undefined) {
        yield {
          path,
          message: "This budget has a duration, and does not say when it starts.",
          fix: 'Add a schedule, such as "0 9 * * mon-fri", or remove the duration.',
        };
      }
      const again = reasons.findIndex((reason, at) => reasons.indexOf(reason) < at);
      if (again >= 0) {
        yield {
          path: [...path, "reasons", again],
          message: `${quote(reasons[again])} is listed twice.`,
          fix: "Keep one.",
        };
      }
    }
  },
};
