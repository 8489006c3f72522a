// Places workloads on a cluster. It is loaded only when there are some.
import { count } from "../../constructs/core";
import { Scheduler } from "../../constructs/kubernetes/scheduling/scheduler";
import { readWorkload, type Workload } from "../../constructs/kubernetes/scheduling/workloads";
import type { ClusterCapacity } from "../../stacks/capacity";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { WorkloadVerdict } from ".";
import { quantities } from "./pools";
import type { FoundWorkload } from "./workloads";

export function placeWorkloads(
  cluster: CheckedCluster,
  found: ClusterCapacity,
  workloads: readonly FoundWorkload[],
): WorkloadVerdict[] {
  const scheduler = new Scheduler(found.providers, daemonSetsOf(cluster, workloads));
  return workloads
    .filter((one) => !isDaemonSet(one))
    .map((workload) => {
      const { kind, name, namespace, file, line } = workload;
      const { pods: _, ...requests } = workload.requests;
      const { schedulable = null, why, fits } = scheduler.place(workload);
      const [best] = fits;
      const isOpen = schedulable === false && !found.isComplete;
      return {
        ...{ cluster: cluster.name, kind, name, namespace, file, line, requests: quantities(requests) },
        schedulable: isOpen && found.providers.length === 0 ? null : schedulable,
        why: isOpen
          ? `${found.providers.length > 0 ? `${why} ` : ""}The cluster may have nodes that the fleet file does not describe.`
          : why,
        pools: fits.map(({ provider }) => provider.name),
        cheapest: best && {
          pool: best.provider.name,
          instanceType: best.machine.name,
          price: best.offer.price ?? null,
          capacityType: best.offer.capacityType,
        },
      };
    });
}

function isDaemonSet({ kind }: Workload): boolean {
  return kind === "DaemonSet";
}

/** Those under `manifests` and those that were given. One that is in both counts once. */
function daemonSetsOf({ spec }: CheckedCluster, given: readonly Workload[]): Workload[] {
  const own = Object.values(spec.manifests).flatMap(({ objects, namespace }) =>
    objects.flatMap((object) => (object.kind === "DaemonSet" && readWorkload(object, namespace).workload) || []),
  );
  return [
    ...new Map([...own, ...given].filter(isDaemonSet).map((one) => [`${one.namespace}/${one.name}`, one])).values(),
  ];
}

export function schedulingNote(workloads: readonly Workload[]): string {
  const daemons = workloads.filter(isDaemonSet).length;
  return (
    `Each workload is judged alone, beside ${count(daemons, "DaemonSet")} from your files and those under manifests. ` +
    "Other pods, the DaemonSets of add-ons, quotas, LimitRanges, admission webhooks, device plugins, image architectures and the cloud's spare capacity are not modelled."
  );
}
