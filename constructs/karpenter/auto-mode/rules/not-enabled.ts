import type { Rule } from "../../../core";
import type { AutoModeSubject } from ".";

export const notEnabled: Rule<AutoModeSubject> = {
  name: "auto-mode/not-enabled",
  severity: "error",
  summary: "Auto Mode pools are put on a cluster that has Auto Mode off.",
  *check({ cluster: { capacity } }) {
    if (capacity === undefined || capacity.autoMode !== undefined) return;
    yield { path: [], message: "This cluster does not serve Auto Mode's API.", fix: 'Give the cluster "autoMode".' };
  },
};
