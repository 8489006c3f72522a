import { unlessEmpty, valueAt, type Rule } from "../../core";
import { pendingIn } from "../../kubernetes/cluster";
import type { Installable, InstalledSubject } from "../../kubernetes/installable";
import { whyPending } from "../../kubernetes/scheduling/placement";
import type { Workload } from "../../kubernetes/scheduling/workloads";
import { controllerReplicas } from "../placement";
import type { KarpenterSpec } from "../schema";

type ControllerSubject = InstalledSubject<Installable & { readonly karpenter: KarpenterSpec }>;

/** Why the replicas would not all run even with each group at its largest. */
function whyNeverAll(subject: ControllerSubject, pod: Workload): string | undefined {
  return pendingIn(subject, pod) && whyPending(pod, subject.cluster.platform.nodes());
}

export const noRoomForController: Rule<ControllerSubject> = {
  name: "karpenter/no-capacity",
  severity: "error",
  summary: "The node groups and Fargate can never hold all of the controller's replicas, or its teardown guard.",
  *check(subject) {
    const { karpenter, pods, values } = subject.self;
    for (const { workload } of pods) {
      const { replicas, kind } = workload;
      const why = pendingIn(subject, { ...workload, replicas: 1 });
      const whyNotAll = why ?? whyNeverAll(subject, workload);
      if (whyNotAll === undefined) continue;
      const given = ["nodeSelector", "resources"].find((key) => unlessEmpty(valueAt(karpenter, [key]) as object));
      const byValues = ["nodeSelector", "affinity", "tolerations", "controller"].find(
        (key) => key in karpenter.values && values[key],
      );
      yield why
        ? {
            path: given ? [given] : byValues ? ["values", byValues] : [],
            message: `${kind === "Job" ? "The teardown guard" : "Karpenter"} cannot run on nodes that Karpenter makes, and would stay pending. ${why}`,
            fix: `Correct its placement or its requests, or add a node group with "min: ${replicas}" or a Fargate profile that takes it.`,
          }
        : {
            path: controllerReplicas(karpenter).path,
            message: `A replica would be pending for ever. ${whyNotAll}`,
            fix: `Set fewer "replicas", or let the node groups have ${replicas} nodes.`,
          };
      return;
    }
  },
};

export const pendingReplica: Rule<ControllerSubject> = {
  name: "karpenter/pending-replica",
  severity: "warning",
  summary: "The node groups start with fewer nodes than the controller has replicas.",
  *check(subject) {
    const { karpenter, pods } = subject.self;
    const pod = pods[0]?.workload;
    const why = pod && pendingIn(subject, pod);
    if (!why || pendingIn(subject, { ...pod, replicas: 1 }) || whyNeverAll(subject, pod)) return;
    yield {
      path: controllerReplicas(karpenter).path,
      message: `${why} Karpenter does not grow a node group.`,
      fix: `Raise a group's "min", or set fewer "replicas".`,
    };
  },
};
