import { hasToken, isToken, listOf, quote, type Rule } from "../../../core";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

export const nodeGroupZone: Rule<NewClusterSubject> = {
  name: "eks/node-group-zone",
  severity: "error",
  summary: "A node group names a zone that has no subnet that Keelson knows.",
  check: eachNodeGroup(function* ({ zones, subnetIds }, { vpc }) {
    if (zones === undefined) return;
    if (vpc === undefined || subnetIds !== undefined) {
      yield {
        path: ["zones"],
        message: "Keelson does not know the zones of subnets that are given by ID.",
        fix: 'Choose the subnets with the group\'s "subnetIds", and remove "zones".',
      };
      return;
    }
    for (const [index, zone] of zones.entries()) {
      if (vpc.zones.includes(zone)) continue;
      // Subnets are chosen at synth, so a token cannot stand for one of the network's zones.
      const message = isToken(zone)
        ? "This zone must be known at synth."
        : `The network has no subnet in ${quote(zone)}.`;
      const fix = hasToken(vpc.zones) ? "Write it exactly as the network does." : `Use ${listOf(vpc.zones)}.`;
      yield { path: ["zones", index], message, fix };
    }
  }),
};
