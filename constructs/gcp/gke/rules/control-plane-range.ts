import { known, parseRange, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

const PREFIX = 28;

export const controlPlaneRange: Rule<GkeSpec> = {
  name: "gke/control-plane-range",
  severity: "error",
  summary: "The control plane's range is a /28, on a cluster with private nodes.",
  *check({ network, privateNodes }) {
    const text = known(network.controlPlaneCidr);
    if (text === undefined) return;
    const path = ["network", "controlPlaneCidr"];
    const range = parseRange(text);
    if (!privateNodes) {
      yield { path, message: "Only a cluster with private nodes uses this range.", fix: "Remove it." };
    } else if (range.prefix !== PREFIX) {
      yield {
        path,
        message: `GKE takes only a /${PREFIX} for the control plane, and this is a /${range.prefix}.`,
        fix: `Write one such as "172.16.0.0/${PREFIX}".`,
      };
    }
  },
};
