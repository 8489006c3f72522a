import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";
import { zonesOutside } from "./zone-elsewhere";

export const poolZoneElsewhere: Rule<NodePoolSubject> = {
  name: "gke/pool-zone-elsewhere",
  severity: "error",
  summary: "A pool's zones are in its cluster's region.",
  check: ({ pool, cluster }) => zonesOutside(cluster.location, pool.zones),
};
