import { hasToken, type Rule } from "../../../../core";
import { durationSeconds } from "../../fields";
import type { Budget } from "../../pool-schema";
import { readCron } from "../../../model/cron";
import type { PoolSubject } from "../subject";

const WEEK_SECONDS = 7 * 24 * 3600;
const REASONS = ["Underutilized", "Empty", "Drifted"] as const;

export const budgetIsNotAWindow: Rule<PoolSubject> = {
  name: "karpenter/budget-is-not-a-window",
  severity: "warning",
  summary:
    "A scheduled budget is meant to allow disruption, but budgets only ever restrict it: outside its hours nothing does.",
  *check({ pool }) {
    const budgets = pool.disruption?.budgets ?? [];
    if (hasToken(budgets)) return;
    const groups = REASONS.map((reason) => budgets.filter(({ reasons }) => reasons?.includes(reason) ?? true));
    for (const [index, budget] of budgets.entries()) {
      if (budget.schedule === undefined || isFreeze(budget)) continue;
      const path = ["disruption", "budgets", index];
      const own = groups.filter((group) => group.includes(budget));
      const fix = 'To allow disruption only then, write a budget of "0" nodes that is scheduled for all other hours.';
      if (own.some((group) => !group.some(isFreeze) && group.reduce((sum, one) => sum + shareOfTime(one), 0) < 1)) {
        yield {
          path,
          message:
            "Outside its window this budget restricts nothing: any number of nodes may then be disrupted at once.",
          fix,
        };
      } else if (
        own.length > 0 &&
        own.every((group) => group.some((one) => isFreeze(one) && one.schedule === undefined))
      ) {
        yield {
          path,
          message: "The strictest budget wins, and another one always allows no nodes, so this window never opens.",
          fix,
        };
      }
    }
  },
};

function isFreeze({ nodes }: Budget): boolean {
  return /^0+%?$/.test(nodes ?? "");
}

/** How much of the time a budget holds. A faulty one counts as always, since another rule speaks of it. */
function shareOfTime({ schedule, duration }: Budget): number {
  const cron = schedule === undefined ? undefined : readCron(schedule);
  if (cron === undefined || cron.fault !== undefined || cron.firingsAWeek === 0 || duration === undefined) return 1;
  // A hair more, so that shares which add up to all of the time are not rounded to less.
  return (cron.firingsAWeek * (durationSeconds(duration) ?? WEEK_SECONDS)) / WEEK_SECONDS + 1e-9;
}
