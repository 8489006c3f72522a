import {
  conditionsOf,
  containersOf,
  describeCondition,
  field,
  titleOf,
  type KubernetesObject,
} from "../../live/objects";
import { each, failed, judge, ok, type Check, type Verdict } from "../finding";
import { workloadsIn } from "../workloads";

const RESTORE = 'Undo the edit, or put the release back with "helm rollback": Terraform does not see it.';

export const controllers: Check = async (survey) =>
  each((await workloadsIn(survey)).workloads, ({ wanted }) =>
    judge("controller", titleOf(wanted), async () => compareWorkload(wanted, await survey.object(wanted))),
  );

export function compareWorkload(wanted: KubernetesObject, live: KubernetesObject | undefined): Verdict {
  if (live === undefined) return failed("It is missing.", RESTORE);
  const status = field<Record<string, number | undefined>>(live, "status") ?? {};
  const [desired = 0, ready = 0, updated = 0] =
    live.kind === "DaemonSet"
      ? [status.desiredNumberScheduled, status.numberReady, status.updatedNumberScheduled]
      : [field<number>(live, "spec.replicas"), status.readyReplicas, status.updatedReplicas];
  if (live.kind !== "DaemonSet" && desired === 0 && field(wanted, "spec.replicas") !== 0) {
    return failed("It is scaled to zero.", RESTORE);
  }

  const tally = `${ready} of ${desired} ready`;
  const { name, namespace, generation = 0 } = live.metadata;
  const look = `See "kubectl describe ${live.kind.toLowerCase()} ${name} -n ${namespace}", and its pods.`;
  const conditions = conditionsOf(live)
    .filter(({ type, status: value }) => value === (type === "ReplicaFailure" ? "True" : "False"))
    .map(describeCondition);
  if (ready < desired) return failed(`Only ${tally}.`, look, conditions);
  const rollsByItself =
    field(live, "spec.updateStrategy.type") !== "OnDelete" &&
    !field(live, "spec.updateStrategy.rollingUpdate.partition");
  // A Deployment whose new pod never starts keeps its old one, which is ready.
  const hasOldPods = rollsByItself && (updated < desired || (status.replicas ?? 0) > updated);
  if (hasOldPods || (status.observedGeneration ?? generation) < generation) {
    return failed("Its rollout has not finished.", look, conditions);
  }

  const swapped = containersOf(wanted).flatMap((container) => {
    const image = containersOf(live).find((other) => other.name === container.name)?.image;
    return image === container.image
      ? []
      : [`${container.name}: ${image ?? "absent"} in the cluster, ${container.image} in the chart`];
  });
  return swapped.length === 0 ? ok(tally) : failed("It runs another image than its chart's.", RESTORE, swapped);
}
