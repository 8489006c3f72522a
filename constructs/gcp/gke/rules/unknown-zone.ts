import { listOf, quote, type Finding, type Rule } from "../../../core";
import { ZONES } from "../../catalogue.generated";
import { isZone, knownRegionOf, regionOf } from "../../fields";
import type { GkeSpec } from "../schema";

function* unknown(path: Finding["path"], place: string): Iterable<Finding> {
  const region = knownRegionOf(place);
  if (region === undefined) return;
  // The table lacks regions that a project must ask for, so a region that is not in it is not judged.
  const own = ZONES.split("\n").filter((zone) => regionOf(zone) === region);
  if (!isZone(place) || own.length === 0 || own.includes(place)) return;
  yield { path, message: `The region ${quote(region)} has no zone ${quote(place)}.`, fix: `Use ${listOf(own)}.` };
}

export const unknownGkeZone: Rule<GkeSpec> = {
  name: "gke/unknown-zone",
  severity: "warning",
  summary: "A zone is one that its region has. Not every region has the zones a, b and c.",
  *check({ location, zones = [], nodePools }) {
    yield* unknown(["location"], location);
    for (const [index, zone] of zones.entries()) yield* unknown(["zones", index], zone);
    for (const [name, pool] of Object.entries(nodePools)) {
      for (const [index, zone] of (pool.zones ?? []).entries())
        yield* unknown(["nodePools", name, "zones", index], zone);
    }
  },
};
