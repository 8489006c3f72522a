import { known, listOf, type Rule } from "../../../core";
import { poolZoneCount } from "../schema";
import type { NodePoolSubject } from ".";

export const unevenCount: Rule<NodePoolSubject> = {
  name: "gke/uneven-count",
  severity: "error",
  summary: "A count is a total, and GKE keeps the same number of nodes in each of a pool's zones.",
  *check({ pool, cluster }) {
    const count = known(pool.count);
    const zones = poolZoneCount(pool, cluster);
    if (count === undefined || zones === undefined || count % zones === 0) return;
    const below = count - (count % zones);
    yield {
      path: ["count"],
      message: `A count is a total, and ${count} does not divide among this pool's ${zones} zones.`,
      fix: `Write ${listOf([below, below + zones].filter(Boolean))}, give the pool other "zones", or use "autoscaling".`,
    };
  },
};
