import type { Rule } from "../../../core";
import type { ResolvedCluster } from "../../../kubernetes/cluster";
import type { Toleration } from "../../../kubernetes/fields";
import { barePod, whyPending } from "../../../kubernetes/scheduling/placement";
import { ARM_TAINT } from "../nodes";

const TOLERATED = ["components.gke.io/gke-managed-components", "CriticalAddonsOnly", ARM_TAINT.key];

export const noPoolForSystemPods: Rule<ResolvedCluster> = {
  name: "gke/no-pool-for-system-pods",
  severity: "warning",
  summary: "Cluster DNS and GKE's other system pods need a pool that has nodes and lets them in.",
  *check(cluster) {
    const tolerations = TOLERATED.map((key): Toleration => ({ key, operator: "Exists" }));
    const dns = { ...barePod({ name: "kube-dns", namespace: "kube-system", podLabels: {} }), tolerations };
    const all = cluster.nodes();
    if (
      all.length === 0 ||
      whyPending(
        dns,
        all.filter(({ isPaused }) => !isPaused),
      ) === undefined
    )
      return;
    yield {
      path: ["nodePools"],
      message:
        "Every pool is tainted or has no nodes, so cluster DNS would stay pending and webhooks would be out of reach.",
      fix: `Add a pool without taints, or one whose only taint has the key "${TOLERATED[0]}".`,
    };
  },
};
