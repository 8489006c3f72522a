import { isToken, type Rule } from "../../core";
import type { ClusterTemplate } from "../template";

export const machinePoolSize: Rule<ClusterTemplate> = {
  name: "cluster-api/pool-size",
  severity: "error",
  summary: "A pool starts with fewer nodes than its minimum, or more than its maximum.",
  *check({ machinePools }) {
    for (const [name, { replicas, minSize = replicas, maxSize = replicas }] of Object.entries(machinePools)) {
      if ([replicas, minSize, maxSize].some(isToken) || (minSize <= replicas && replicas <= maxSize)) continue;
      yield {
        path: ["machinePools", name, "replicas"],
        message: `${replicas} is not from ${minSize} to ${maxSize}, so the Auto Scaling group could not be made.`,
        fix: 'Keep "replicas" between "minSize" and "maxSize".',
      };
    }
  },
};
