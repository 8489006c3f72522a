import { isAutoModeOnly } from "../../../constructs/aws/eks/facts";
import type { Rule } from "../../../constructs/core/rule";
import type { EksContentsSubject } from "./subject";

export const noPool: Rule<EksContentsSubject> = {
  name: "auto-mode/no-pool",
  severity: "warning",
  summary: "An Auto Mode cluster has no pool for its pods, or none yet when its EKS add-ons are installed.",
  *check({ name, spec }) {
    if (spec.existing || !spec.autoMode || !isAutoModeOnly({ ...spec, name })) return;
    const { builtInPools, nodePools } = spec.autoMode;
    if (builtInPools.length > 0) return;
    const path = ["autoMode", "builtInPools"];
    if (Object.keys(nodePools).length === 0) {
      const fix = 'List a built-in pool, or add one under "nodePools".';
      yield { path, message: "The cluster has no pool, so no pod would get a node.", fix };
    } else if (Object.values(spec.eksAddons).some(Boolean)) {
      yield {
        path,
        message:
          "EKS add-ons come before your own pools, so one with a Deployment would wait for a node until it timed out.",
        fix: 'Add "system", or install the add-on from "addons" or "releases".',
      };
    }
  },
};
