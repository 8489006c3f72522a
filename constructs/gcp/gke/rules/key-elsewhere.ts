import { known, quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { knownRegionOf } from "../../fields";

export const gkeKeyElsewhere: Rule<GkeSpec> = {
  name: "gke/key-elsewhere",
  severity: "error",
  summary: "A cluster's keys are in its region. GKE supports no global key.",
  *check({ location, encryption }) {
    const region = knownRegionOf(location);
    if (region === undefined) return;
    for (const use of ["secretsKey", "diskKey"] as const) {
      const place = known(encryption[use])?.split("/")[3];
      if (place === undefined || place === region) continue;
      yield {
        path: ["encryption", use],
        message: `This key is in ${quote(place)}, where the cluster cannot use it.`,
        fix: `Use a key in ${quote(region)}.`,
      };
    }
  },
};
