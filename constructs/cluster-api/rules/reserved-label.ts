import { quote, type Rule } from "../../core";
import { KUBERNETES_DOMAINS, OPEN_DOMAINS } from "../../kubernetes/scheduling/labels";
import { MACHINE_POOL_LABEL } from "../names";
import type { ClusterTemplate } from "../template";

const KUBELETS_OWN =
  /^(kubernetes\.io\/(hostname|os|arch)|beta\.kubernetes\.io\/(os|arch|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region))$/;

export const reservedMachineLabel: Rule<ClusterTemplate> = {
  name: "cluster-api/reserved-label",
  severity: "error",
  summary: "A pool has a label that a kubelet may not set, so its nodes would never join.",
  *check({ machinePools }) {
    for (const [name, { labels }] of Object.entries(machinePools)) {
      for (const key of Object.keys(labels)) {
        const path = ["machinePools", name, "labels", key];
        if (key === MACHINE_POOL_LABEL) {
          yield { path, message: `Keelson sets ${quote(key)} to the pool's name.`, fix: "Remove it." };
        } else if (KUBERNETES_DOMAINS.test(key) && !OPEN_DOMAINS.test(key) && !KUBELETS_OWN.test(key)) {
          yield {
            path,
            message: `A kubelet that is given ${quote(key)} refuses to start, so no node of this pool would join.`,
            fix: 'Use a key outside "kubernetes.io" and "k8s.io", or one under "node.kubernetes.io/".',
          };
        }
      }
    }
  },
};
