import { known, type Rule } from "../../../core";
import { machineOf } from "../../machines";
import type { GkeSpec } from "../schema";

const RESOURCES = [
  ["cpu", "cpus", "vCPUs"],
  ["memoryGb", "memoryGb", "GB of memory"],
] as const;

export const limitsBelowPools: Rule<GkeSpec> = {
  name: "gke/limits-below-pools",
  severity: "warning",
  summary: "Auto-provisioning's limits count the named pools too, and stop their autoscaling.",
  *check({ autoProvisioning, nodePools }) {
    if (!autoProvisioning) return;
    for (const [key, size, unit] of RESOURCES) {
      const limit = known(autoProvisioning.limits[key]);
      const needed = Object.values(nodePools).reduce(
        (sum, { machineType, autoscaling, count }) =>
          sum + (known(autoscaling?.max ?? count) ?? 0) * (machineOf(machineType)?.[size] ?? 0),
        0,
      );
      if (limit === undefined || needed <= limit) continue;
      yield {
        path: ["autoProvisioning", "limits", key],
        message: `The named pools alone have ${needed} ${unit} at their largest. The cluster would stop growing at ${limit}.`,
        fix: `Write more than ${Math.ceil(needed)}, or make the pools smaller.`,
      };
    }
  },
};
