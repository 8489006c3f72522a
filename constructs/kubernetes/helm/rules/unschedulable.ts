import { quote, type Rule } from "../../../core";
import { pendingIn } from "../../cluster";
import type { InstalledSubject } from "../../installable";

export const unschedulable: Rule<InstalledSubject> = {
  name: "manifests/unschedulable",
  severity: "error",
  summary:
    "No node that a cluster can have would take a workload's pods, by their selector, affinity, tolerations or size.",
  *check(subject) {
    const { self, cluster } = subject;
    if (self.pods.length === 0 || (self.nodesAtHand?.initial.length === 0 && cluster.nodes().length === 0)) return;
    for (const { workload, path } of self.pods) {
      // Helm waits for no Job, and a user may scale a group by hand once the cluster runs.
      const isAwaited = self.waits && !workload.kind.endsWith("Job") && isBeforeNodes(subject);
      const why = pendingIn(subject, { ...workload, replicas: 1 }, isAwaited);
      if (why === undefined) continue;
      yield {
        path,
        message: `The pods of the ${workload.kind} ${quote(workload.name)} would stay pending. ${why}`,
        fix: "Change the pod, or add a pool or group that takes it. If nodes come from elsewhere, waive this rule.",
      };
    }
  },
};

function isBeforeNodes({ self, cluster: { installed, order } }: InstalledSubject): boolean {
  return installed.some((one) => one.nodes && order.comesBefore(self, one));
}
