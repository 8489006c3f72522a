import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const noServiceAccount: Rule<NodePoolSubject> = {
  name: "gke/no-service-account",
  severity: "error",
  summary: "A pool on a cluster that Keelson did not make names its nodes' service account.",
  *check({ pool, inheritsServiceAccount }) {
    if (inheritsServiceAccount || pool.serviceAccount !== undefined) return;
    yield {
      path: ["serviceAccount"],
      message:
        "These nodes would run as Compute Engine's default service account, which often may edit the whole project.",
      fix: 'Give "serviceAccount" an account with roles/container.defaultNodeServiceAccount.',
    };
  },
};
