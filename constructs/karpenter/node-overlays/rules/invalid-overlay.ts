import { quote, type Rule } from "../../../core";
import { tooNew } from "../../node-pools/rules/subject";
import type { OverlaySubject } from "./subject";

const STANDARD_RESOURCES = ["cpu", "memory", "ephemeral-storage", "pods"];

export const invalidOverlay: Rule<OverlaySubject> = {
  name: "karpenter/invalid-overlay",
  severity: "error",
  summary: "A NodeOverlay sets the price twice or a standard resource, or the chosen Karpenter has no overlays.",
  *check({ overlay: { price, priceAdjustment, capacity = {} }, karpenterVersion }) {
    yield* tooNew(karpenterVersion, "1.7", "A NodeOverlay", []);
    if (price !== undefined && priceAdjustment !== undefined) {
      yield {
        path: ["priceAdjustment"],
        message: "An overlay sets a price or changes it, not both.",
        fix: "Keep one.",
      };
    }
    for (const resource of Object.keys(capacity).filter((name) => STANDARD_RESOURCES.includes(name))) {
      yield {
        path: ["capacity", resource],
        message: `An overlay only adds extended resources, and cannot change ${quote(resource)}.`,
        fix: 'Remove it. A node class\'s "kubelet" and disks decide what a node offers.',
      };
    }
  },
};
