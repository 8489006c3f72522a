import { quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { shortages } from "./address-needs";

export const rangeLimitsScaling: Rule<GkeSpec> = {
  name: "gke/range-limits-scaling",
  severity: "warning",
  summary: "The node and pod ranges hold every pool at its largest, with room to upgrade one.",
  *check(spec) {
    const refused = shortages(spec, "least").map(({ text }) => text);
    for (const { path, text, needed, usable, fix } of shortages(spec, "most")) {
      if (refused.includes(text)) continue;
      yield {
        path,
        message: `${quote(text)} has ${usable} usable addresses, and the pools take ${needed} at their largest during an upgrade. Scaling or upgrading would stall.`,
        fix,
      };
    }
  },
};
