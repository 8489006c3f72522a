import { hasToken, valueAt, type Rule } from "../../core";
import { usesZonalShift } from "../values";
import type { KarpenterSubject } from ".";

const SETTING = ["settings", "enableZonalShift"];

export const zonalShiftOff: Rule<KarpenterSubject> = {
  name: "karpenter/zonal-shift-off",
  severity: "error",
  summary: "Karpenter is told to follow zonal shifts on a cluster that has zonal shift off.",
  *check({ karpenter, cluster }) {
    if (cluster.zonalShift !== false || hasToken(valueAt(karpenter.values, SETTING))) return;
    if (!usesZonalShift(karpenter, cluster)) return;
    yield {
      path: ["values", ...SETTING],
      message: "The cluster is not registered for zonal shift, so Karpenter would panic at every start.",
      fix: 'Set "zonalShift: true" on the cluster.',
    };
  },
};
