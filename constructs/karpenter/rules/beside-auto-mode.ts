import type { Rule } from "../../core";
import type { KarpenterSubject } from ".";

export const besideAutoMode: Rule<KarpenterSubject> = {
  name: "karpenter/beside-auto-mode",
  severity: "error",
  summary: "Karpenter is installed on a cluster where Auto Mode runs it already.",
  *check({ cluster, resolved }) {
    if (!cluster.capacity?.autoMode && !resolved.installed.some(({ section }) => section === "autoMode")) return;
    yield {
      path: [],
      message: "Auto Mode runs Karpenter and owns its CRDs, so the karpenter-crd chart could not be installed.",
      fix: 'Move the pools to "autoMode.nodePools", and remove Karpenter.',
    };
  },
};
