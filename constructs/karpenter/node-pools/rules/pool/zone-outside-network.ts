import { known, listOf, quote, type Rule } from "../../../../core";
import {
  allows,
  areContradictory,
  describe,
  REGION,
  REQUIREMENTS,
  validRequirements,
  valuesLeft,
  ZONE,
} from "../../../model/requirements";
import { zonesOf, type PoolSubject } from "../subject";

export const zoneOutsideNetwork: Rule<PoolSubject> = {
  name: "karpenter/zone-outside-network",
  severity: "error",
  summary: "A pool allows only zones or regions that the cluster's subnets are not in.",
  *check({ pool, nodeClass, cluster }) {
    const sound = validRequirements(pool);
    const region = known(cluster.region);
    const zones = zonesOf(nodeClass, cluster);
    const inRegion = (zone: string): boolean =>
      region === undefined || (zone.startsWith(region) && /^[a-z-]/.test(zone.slice(region.length)));
    const places = [
      { key: REGION, choices: region === undefined ? undefined : [region], fix: `The cluster is in ${quote(region)}.` },
      {
        key: ZONE,
        choices: zones ?? valuesLeft(ZONE, sound.get(ZONE))?.filter(inRegion),
        fix: zones ? `Allow ${listOf(zones)}.` : `Allow a zone of the cluster's region, such as "${region}a".`,
      },
    ];
    for (const { key, choices, fix } of places) {
      const conditions = sound.get(key);
      if (
        !conditions ||
        !choices ||
        areContradictory(key, conditions) ||
        choices.some((one) => allows(conditions, one))
      )
        continue;
      yield {
        path: conditions.at(-1)?.path ?? REQUIREMENTS,
        message: `None of the cluster's subnets meets ${describe(conditions)}, so this pool would never launch a node.`,
        fix,
      };
    }
  },
};
