import { secondsOf, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { WEEKDAYS } from "../features";
import { SHORTEST_WINDOW } from "./maintenance-too-short";

const HOURS_NEEDED = 48;
/** GKE's manual of October 2026 says 92 days. Its earlier ones, and the errors that users report, say 32. */
const PERIOD = 32;

export const maintenanceTooRare: Rule<GkeSpec> = {
  name: "gke/maintenance-too-rare",
  severity: "warning",
  summary: "GKE has refused maintenance windows that give less than 48 hours in 32 days.",
  *check({ maintenance }) {
    if (maintenance === undefined) return;
    const { duration, days = [...WEEKDAYS] } = maintenance;
    const hours = secondsOf(duration) / 3600;
    const windows = fewestWindows(days);
    if (hours < SHORTEST_WINDOW || hours * windows >= HOURS_NEEDED) return;
    yield {
      path: ["maintenance", "duration"],
      message: `Some ${PERIOD} days would have only ${windows} windows of ${duration}, and GKE may refuse less than ${HOURS_NEEDED} hours.`,
      fix: `Set "duration" to "${Math.ceil(HOURS_NEEDED / windows)}h", or add days.`,
    };
  },
};

/** The number of windows in the period that has the fewest. */
function fewestWindows(days: readonly string[]): number {
  const opens = WEEKDAYS.map((day) => days.includes(day));
  const countFrom = (first: number): number =>
    Array.from({ length: PERIOD }, (_, day) => opens[(first + day) % opens.length]).filter(Boolean).length;
  return Math.min(...opens.map((_, first) => countFrom(first)));
}
