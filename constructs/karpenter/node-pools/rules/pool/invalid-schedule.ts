import { isToken, quote, type Rule } from "../../../../core";
import { readCron } from "../../../model/cron";
import type { PoolSubject } from "../subject";

export const invalidSchedule: Rule<PoolSubject> = {
  name: "karpenter/invalid-schedule",
  severity: "error",
  summary: "Karpenter cannot read a budget's schedule, or it names a day that never comes.",
  *check({ pool }) {
    for (const [index, { schedule }] of (pool.disruption?.budgets ?? []).entries()) {
      if (schedule === undefined || isToken(schedule)) continue;
      const path = ["disruption", "budgets", index, "schedule"];
      const cron = readCron(schedule);
      if (cron.fault !== undefined) {
        yield {
          path,
          message: `Karpenter cannot read ${quote(schedule)}: ${cron.fault}. It would stop all voluntary disruption in this pool.`,
          fix: 'Write minute, hour, day, month and weekday in UTC, such as "0 9 * * mon-fri". Sunday is 0.',
        };
      } else if (cron.firingsAWeek === 0) {
        yield {
          path,
          message: `${quote(schedule)} never fires, and Karpenter takes such a budget to hold always.`,
          fix: "Name a day that exists.",
        };
      }
    }
  },
};
