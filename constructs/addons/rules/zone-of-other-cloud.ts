import { quote, type Rule } from "../../core";
import { CLOUD_DNS_ZONE, type AddonRuleSubject } from "../definition";

/** For the definitions that take `zones`. */
export const zoneOfOtherCloud: Rule<AddonRuleSubject<{ zones: string[] }>> = {
  name: "addons/zone-of-other-cloud",
  severity: "error",
  summary: "A Cloud DNS zone is named on a cluster that is not on GKE.",
  *check({ options, cluster }) {
    if (cluster.platform === "gke") return;
    for (const [index, zone] of options.zones.entries()) {
      if (!CLOUD_DNS_ZONE.test(zone)) continue;
      yield {
        path: ["zones", index],
        message: `${quote(zone)} is not a hosted zone's ID, and only a GKE cluster can be given a Cloud DNS zone.`,
        fix: 'Write the ID, such as "Z0123456789ABC".',
      };
    }
  },
};
