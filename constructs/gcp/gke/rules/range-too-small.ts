import { quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { shortages } from "./address-needs";

export const rangeTooSmall: Rule<GkeSpec> = {
  name: "gke/range-too-small",
  severity: "error",
  summary: "The node and pod ranges hold the nodes that a cluster is sure to have.",
  *check(spec) {
    for (const { path, text, needed, usable, fix } of shortages(spec, "least")) {
      yield {
        path,
        message: `${quote(text)} has ${usable} usable addresses, and the cluster's first nodes take ${needed}.`,
        fix,
      };
    }
  },
};
