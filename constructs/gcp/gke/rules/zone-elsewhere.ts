import { hasToken, isToken, quote, type Finding, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { isZone, knownRegionOf, regionOf } from "../../fields";

export const zoneElsewhere: Rule<GkeSpec> = {
  name: "gke/zone-elsewhere",
  severity: "error",
  summary: "A cluster's zones are in its region, and a zonal cluster's include its own.",
  *check({ location, zones }) {
    yield* zonesOutside(location, zones);
    if (zones === undefined || hasToken(zones) || !isZone(location) || zones.includes(location)) return;
    yield {
      path: ["zones"],
      message: `A zonal cluster always has nodes in its own zone, ${quote(location)}, so the counts would be wrong.`,
      fix: 'Add that zone, or give "zones" to each pool instead.',
    };
  },
};

export function* zonesOutside(location: string, zones: readonly string[] = []): Iterable<Finding> {
  const region = knownRegionOf(location);
  if (region === undefined) return;
  for (const [index, zone] of zones.entries()) {
    if (isToken(zone) || regionOf(zone) === region) continue;
    yield {
      path: ["zones", index],
      message: `${quote(zone)} is not in the cluster's region.`,
      fix: `Use a zone of ${quote(region)}.`,
    };
  }
}
