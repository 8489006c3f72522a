import { isToken, quote, type Path, type Rule } from "../../../core";
import { slotOf, tiersOf, ZONE_SLOTS } from "../subnets";
import type { NetworkSubject } from "./subject";

export const unknownZone: Rule<NetworkSubject> = {
  name: "network/unknown-zone",
  severity: "error",
  summary: "A setting names a zone that the network lacks, or a zone has no place in the address plan.",
  *check({ network }) {
    const { zones, natZone, subnets } = network;
    const named: [Path, string | undefined][] = Object.keys(subnets).map((zone) => [["subnets", zone], zone]);
    for (const [path, zone] of [...named, [["natZone"], natZone] as const]) {
      if (zone === undefined || zones.includes(zone)) continue;
      // The choice is made at synth, so a token cannot stand for one of the listed zones.
      const message = isToken(zone)
        ? "This zone must be known at synth."
        : `${quote(zone)} is not among the network's zones.`;
      yield { path, message, fix: 'Name one that "zones" lists, exactly as it stands there.' };
    }
    for (const [index, zone] of zones.entries()) {
      if (slotOf(zones, index) < ZONE_SLOTS || tiersOf(network).every((tier) => subnets[zone]?.[tier])) continue;
      yield {
        path: ["zones", index],
        message: "The derived ranges serve seven zones, those from a to g.",
        fix: 'Check the zone\'s name, or give all of its ranges in "subnets".',
      };
    }
  },
};
