import { isToken, known, quote, type Rule } from "../../../core";
import type { NetworkSubject } from "./subject";

export const foreignZone: Rule<NetworkSubject> = {
  name: "network/foreign-zone",
  severity: "error",
  summary: "A zone is not in the region.",
  *check({ network: { zones }, region }) {
    const home = known(region) ?? zones.find((zone) => !isToken(zone))?.slice(0, -1);
    for (const [index, zone] of zones.entries()) {
      if (isToken(zone) || zone.slice(0, -1) === home) continue;
      yield {
        path: ["zones", index],
        message: `${quote(zone)} is not in ${home}, so its subnets could not be made.`,
        fix: `Use a zone of that region, such as "${home}${zone.at(-1)}".`,
      };
    }
  },
};
