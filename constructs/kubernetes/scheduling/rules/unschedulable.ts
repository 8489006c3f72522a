import { valueAt } from "../../../core/maps";
import type { Rule } from "../../../core/rule";
import { quote } from "../../../core/wording";
import type { ManifestsSpec } from "../../helm/schema";
import type { ClusterCapacity } from "../nodes";

export interface SchedulingSubject {
  readonly manifests: Readonly<Record<string, ManifestsSpec>>;
  /** It loads the table of instance types, so it is called only for a cluster with a workload. */
  readonly capacity: () => ClusterCapacity;
}

/** A DaemonSet that matches no node is no mistake, and another controller may change its pods before it makes them. */
const JUDGED = /^(apps\/v1 (Deployment|StatefulSet|ReplicaSet)|batch\/v1 (Cron)?Job|v1 (Pod|ReplicationController))$/;

export const unschedulable: Rule<SchedulingSubject> = {
  name: "manifests/unschedulable",
  severity: "error",
  summary:
    "No node that a cluster can have would take a workload's pods, by their selector, affinity, tolerations or size.",
  *check({ manifests, capacity }) {
    const running = Object.entries(manifests).flatMap(([id, { objects, namespace }]) =>
      objects
        .map((object, index) => ({ object, namespace, path: ["manifests", id, "objects", index] }))
        .filter(({ object }) => JUDGED.test(`${object.apiVersion} ${object.kind}`))
        .filter(
          ({ object }) => valueAt(object, ["spec", "replicas"]) !== 0 && valueAt(object, ["spec", "suspend"]) !== true,
        ),
    );
    if (running.length === 0) return;
    const { supplies, isComplete } = capacity();
    if (!isComplete || supplies.length === 0 || supplies.some(({ isPaused }) => isPaused)) return;

    const { readWorkload } = require("../workloads") as typeof import("../workloads");
    const { Scheduler } = require("../scheduler") as typeof import("../scheduler");
    const scheduler = new Scheduler(supplies);
    for (const { object, namespace, path } of running) {
      const { workload } = readWorkload(object, namespace);
      const placement = workload && scheduler.place({ ...workload, replicas: 1 });
      if (placement?.schedulable !== false) continue;
      yield {
        path,
        message: `The pods of the ${object.kind} ${quote(object.metadata.name)} would stay pending. ${placement.why}`,
        fix: "Change the pod, or add a pool or group that takes it. If nodes come from elsewhere, waive this rule.",
      };
    }
  },
};
