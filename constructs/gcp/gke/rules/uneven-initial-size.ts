import { hasToken, type Rule } from "../../../core";
import { poolZoneCount } from "../schema";
import { initialPerZone } from "../node-pool";
import type { NodePoolSubject } from ".";

export const unevenInitialSize: Rule<NodePoolSubject> = {
  name: "gke/uneven-initial-size",
  severity: "warning",
  summary: "GKE starts the same number of nodes in each zone, so an initial size that does not divide is rounded.",
  *check({ pool, cluster }) {
    const { autoscaling } = pool;
    const zones = poolZoneCount(pool, cluster);
    if (autoscaling?.initial === undefined || zones === undefined) return;
    const { initial, max } = autoscaling;
    if (hasToken([initial, max]) || initial % zones === 0) return;
    yield {
      path: ["autoscaling", "initial"],
      message: `${initial} does not divide among this pool's ${zones} zones, so it starts with ${initialPerZone(autoscaling, zones) * zones} nodes.`,
      fix: `Write a multiple of ${zones}, or remove it.`,
    };
  },
};
