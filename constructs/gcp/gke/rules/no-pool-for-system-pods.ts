import { isToken } from "../../../core/tokens";
import type { ClusterSpec } from "../schema";
import { ARM_TAINT, computeOf, nodeTaints } from "../compute";
import type { Taint } from "../../../kubernetes/fields";
import type { Rule } from "../../../core/rule";

const TOLERATED = ["components.gke.io/gke-managed-components", "CriticalAddonsOnly", ARM_TAINT.key];

export const noPoolForSystemPods: Rule<ClusterSpec> = {
  name: "gke/no-pool-for-system-pods",
  severity: "warning",
  summary: "Cluster DNS and GKE's other system pods need a pool that has nodes and lets them in.",
  *check(spec) {
    const taintLists = nodeTaints(computeOf(spec));
    const repels = ({ key, effect }: Taint): boolean =>
      effect !== "PreferNoSchedule" && !isToken(key) && !TOLERATED.includes(key);
    if (Object.keys(spec.nodePools).length === 0 || taintLists.some((taints) => !taints.some(repels))) return;
    yield {
      path: ["nodePools"],
      message:
        "Every pool is tainted or has no nodes, so cluster DNS would stay pending and webhooks would be out of reach.",
      fix: `Add a pool without taints, or one whose only taint has the key "${TOLERATED[0]}".`,
    };
  },
};
