import { SURGE_DEFAULTS } from "../node-pool";
import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const invalidUpgrade: Rule<NodePoolSubject> = {
  name: "gke/invalid-upgrade",
  severity: "error",
  summary: "A pool upgrades by surge or blue-green, and a surge moves at least one node at a time.",
  *check({ pool: { upgrade } }) {
    if (upgrade.blueGreen !== undefined) {
      for (const key of ["maxSurge", "maxUnavailable"] as const) {
        if (upgrade[key] === undefined) continue;
        yield {
          path: ["upgrade", key],
          message: "This is a setting of surge upgrades, and the pool upgrades blue-green.",
          fix: `Remove "${key}" or "blueGreen".`,
        };
      }
      return;
    }
    const { maxSurge = SURGE_DEFAULTS.maxSurge, maxUnavailable = SURGE_DEFAULTS.maxUnavailable } = upgrade;
    if (maxSurge !== 0 || maxUnavailable !== 0) return;
    yield {
      path: ["upgrade", "maxSurge"],
      message: "With no extra node and none unavailable, no node could ever be upgraded.",
      fix: 'Set "maxSurge" or "maxUnavailable" to 1 or more.',
    };
  },
};
