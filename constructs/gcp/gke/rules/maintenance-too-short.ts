import { secondsOf, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

/** One such window a week also gives the 48 hours that GKE needs in any 92 days. */
export const SHORTEST_WINDOW = 4;

export const maintenanceTooShort: Rule<GkeSpec> = {
  name: "gke/maintenance-too-short",
  severity: "error",
  summary: "GKE counts only maintenance windows of at least 4 hours.",
  *check({ maintenance }) {
    if (maintenance === undefined || secondsOf(maintenance.duration) >= SHORTEST_WINDOW * 3600) return;
    yield {
      path: ["maintenance", "duration"],
      message: `GKE counts only windows of at least ${SHORTEST_WINDOW} hours, so it would have no time for maintenance.`,
      fix: `Write "${SHORTEST_WINDOW}h" or more.`,
    };
  },
};
