import { isToken, type Rule } from "../../../../core";
import type { PoolSubject } from "../subject";

export const staticPool: Rule<PoolSubject> = {
  name: "karpenter/static-pool",
  severity: "error",
  summary: "A pool with `replicas` has a weight, or a limit on anything but `nodes`.",
  *check({ pool: { replicas, weight, limits = {} } }) {
    if (replicas === undefined) return;
    const fix = "Remove it, or remove replicas.";
    if (weight !== undefined) yield { path: ["weight"], message: "A pool of a fixed size takes no weight.", fix };
    for (const resource of Object.keys(limits)) {
      if (resource === "nodes" || isToken(resource)) continue;
      yield { path: ["limits", resource], message: 'A pool of a fixed size can only limit "nodes".', fix };
    }
  },
};
