import { quote, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

const OWN_KEYS = {
  // GKE derives these from the pool's other settings. It reads many other keys of its domain, which users do set.
  nodeLabels: /^cloud\.google\.com\/gke-(nodepool|spot|preemptible|accelerator|os-distribution)$/,
  vmLabels: /^goog-gke/,
};

export const labelSetByGke: Rule<NodePoolSubject> = {
  name: "gke/label-set-by-gke",
  severity: "warning",
  summary: "GKE sets some labels by itself, and may refuse or overwrite a pool's own value.",
  *check({ pool }) {
    for (const labels of ["nodeLabels", "vmLabels"] as const) {
      for (const key of Object.keys(pool[labels]).filter((one) => OWN_KEYS[labels].test(one))) {
        yield {
          path: [labels, key],
          message: `GKE sets ${quote(key)} by itself, and may refuse or overwrite this value.`,
          fix: "Remove it, or use another key.",
        };
      }
    }
  },
};
