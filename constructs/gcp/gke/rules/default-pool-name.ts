import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const defaultPoolName: Rule<NodePoolSubject> = {
  name: "gke/default-pool-name",
  severity: "warning",
  summary: "The provider treats a pool named default-pool as the cluster's own, and may delete it.",
  *check({ name }) {
    if (name !== "default-pool") return;
    yield {
      path: [],
      message:
        "This is the name of GKE's temporary pool. The provider would delete yours if the cluster were ever imported.",
      fix: 'Use another name, such as "general".',
    };
  },
};
