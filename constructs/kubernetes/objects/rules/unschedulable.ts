import { valueAt, type Rule } from "../../../core";
import { pendingIn, type ResolvedCluster } from "../../cluster";
import type { Installed } from "../../installable";
import { describeObject, hooksOf, Inventory } from "../inventory";

export const unschedulable: Rule<Inventory> = {
  name: "manifests/unschedulable",
  severity: "error",
  summary:
    "The nodes that a cluster can have would not take all replicas of a workload, by their selector, affinity, tolerations or size.",
  *check(inventory) {
    const { cluster } = inventory;
    if (cluster.platform.existing) return;
    for (const one of inventory.podOwners()) {
      const { owner: self, origin, object, type } = one;
      const isIdle = valueAt(object, ["spec", "suspend"]) === true;
      // A DaemonSet that matches no node is valid. Another rule reports a cluster that has no nodes at all.
      if (
        isIdle ||
        type === "apps/DaemonSet" ||
        (self.nodesAtHand?.initial.length === 0 && cluster.nodes().length === 0)
      )
        continue;
      // An add-on's default pods are checked from its definition, which is more exact than its summary.
      if (origin === "summary" && !one.isSwitchedOn) continue;
      const workload = inventory.workloadOf(one);
      if (workload === undefined || workload.replicas === 0) continue;
      // Helm waits for a Job only if it is a hook. A pod that nothing waits for may get its node later, when the user
      // scales a group.
      const isWaitedFor = type.startsWith("batch/")
        ? hooksOf(one).some((hook) => hook.endsWith("-install"))
        : self.waits;
      const isAwaited = isWaitedFor && !self.isDeferred && (origin !== "manifests" || isBeforeNodes(self, cluster));
      // A Job's pods can run one after another.
      const why = pendingIn(
        { self, cluster },
        type.startsWith("batch/") ? { ...workload, replicas: 1 } : workload,
        isAwaited,
      );
      if (why === undefined) continue;
      yield {
        path: inventory.pathOf(one),
        message: `The pods of the ${describeObject(one)} would stay pending. ${why}`,
        fix: `Change the pod${origin === "manifests" ? "" : " in the chart's values"}, or add a pool or group that takes it. If nodes come from elsewhere, waive this rule.`,
      };
    }
  },
};

function isBeforeNodes(self: Installed, { installed, order }: ResolvedCluster): boolean {
  return installed.some((one) => one.nodes && order.comesBefore(self, one));
}
