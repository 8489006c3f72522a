// Places workloads on a cluster, each alone and then all together.
import { count, getOrInsert, listOf } from "../../constructs/core";
import type { Packed } from "../../constructs/kubernetes/scheduling/packing";
import { Scheduler, type SchedulingVerdict } from "../../constructs/kubernetes/scheduling/scheduler";
import type { Workload } from "../../constructs/kubernetes/scheduling/workloads";
import type { ClusterCapacity } from "../../stacks/capacity";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import type { WorkloadVerdict } from ".";
import { describePacking, workloadTitle, type ClusterPacking, type Packing } from "./packing";
import { quantities, sumOf } from "./pools";
import type { FoundWorkload } from "./workloads";

export interface Assessment {
  readonly verdicts: readonly WorkloadVerdict[];
  readonly packing: ClusterPacking;
  readonly notes: readonly string[];
}

/** A workload that is given takes the place of the cluster's own of the same kind and name. */
export function assess(cluster: CheckedCluster, found: ClusterCapacity, given: readonly FoundWorkload[]): Assessment {
  const titles = new Set(given.map(workloadTitle));
  const { pods, unsized } = found.ownPods();
  const own = pods.filter((one) => !titles.has(workloadTitle(one)));
  const daemonSets = new Map([...own, ...given].filter(isDaemonSet).map((one) => [workloadTitle(one), one]));
  const scheduler = new Scheduler(found.providers, [...daemonSets.values()]);
  const placed = new Map<Workload, SchedulingVerdict>();
  const verdictOn = (workload: Workload): SchedulingVerdict =>
    getOrInsert(placed, workload, () => onCluster(scheduler.place(workload), found));
  const [first, workloads] = [own.filter((one) => !isDaemonSet(one)), given.filter((one) => !isDaemonSet(one))];

  const hourlyFees = found.isComplete
    ? sumOf(found.fixedCosts.filter(({ isNodes }) => !isNodes).map(({ hourly }) => hourly))
    : undefined;
  // A group's size or its instance type may be known to Terraform alone.
  const hasAllNodes = found.providers.every(
    ({ kind, machines, minNodes }) => !kind.startsWith("node ") || minNodes === 0 || (minNodes && machines.length > 0),
  );
  const packAt = (scaled: (workload: Workload) => Workload): [Packing, Packed] => {
    const [later, earlier] = [workloads.map(scaled), first.map(scaled)];
    const packed = scheduler.pack(later, earlier);
    const schedulable = (workload: Workload): boolean | null =>
      packed.isCut ? null : (leftOver(verdictOn(workload)) ?? null);
    // On a cluster that Keelson did not make, its own pods run on nodes that were there anyway.
    const counted = new Set(found.isComplete ? [...later, ...earlier] : later);
    const isOpen = (one: Workload): boolean => counted.has(one) && !one.unread && schedulable(one) === null;
    const isWhole =
      hasAllNodes && ![...packed.pending.keys()].some(isOpen) && (found.isComplete || packed.nodes.length > 0);
    const pending = new Map([...packed.pending].filter(([one]) => counted.has(one)));
    return [describePacking({ ...packed, pending }, schedulable, { hourlyFees, isWhole }), packed];
  };
  const [least, { nodes }] = packAt((one) => one);
  const isScaled = [...first, ...workloads].some(({ maxReplicas }) => maxReplicas);
  const [atMost] = isScaled ? packAt((one) => (one.maxReplicas ? { ...one, replicas: one.maxReplicas } : one)) : [];

  const byHand = found.providers.filter(
    (provider) =>
      provider.needsAutoscaler &&
      !found.hasAutoscaler &&
      nodes.filter((node) => node.provider === provider).length > (provider.minNodes ?? 0),
  );
  return {
    verdicts: workloads.map((workload) => describeVerdict(cluster.name, workload, verdictOn(workload))),
    packing: { cluster: cluster.name, ...least, atMost },
    notes: [
      ...byHand.map(
        ({ name }) =>
          `In ${cluster.name}, the node group ${name} must grow, and no autoscaler is installed to do that.`,
      ),
      ...(unsized.length > 0
        ? [
            `The pods of ${listOf(unsized, "and")} are counted in part or not at all. Run "keelson pull" for a chart, or give the pods with --workloads.`,
          ]
        : []),
      ...(given.length > 0
        ? [
            `A verdict is on one workload beside ${count(daemonSets.size, "DaemonSet")}, and the nodes are for all pods together. ` +
              "Priorities, quotas, LimitRanges, admission webhooks, device plugins, image architectures and the cloud's spare capacity are not modelled.",
          ]
        : []),
    ],
  };
}

/** Pods that the packing leaves over may still get a node from a source that Keelson does not model. */
function leftOver({ schedulable, mayFitElsewhere }: SchedulingVerdict): boolean | undefined {
  return mayFitElsewhere ? undefined : schedulable;
}

function onCluster(verdict: SchedulingVerdict, { isComplete, providers }: ClusterCapacity): SchedulingVerdict {
  if (verdict.schedulable !== false || isComplete) return verdict;
  const open = "The cluster may have nodes that the fleet file does not describe.";
  return providers.length > 0
    ? { ...verdict, why: `${verdict.why} ${open}` }
    : { ...verdict, schedulable: undefined, why: open };
}

function describeVerdict(cluster: string, workload: FoundWorkload, verdict: SchedulingVerdict): WorkloadVerdict {
  const { kind, name, namespace, part, replicas, maxReplicas = replicas, file, line } = workload;
  const { pods: _, ...requests } = workload.requests;
  const { schedulable = null, why, fits } = verdict;
  const [best] = fits;
  return {
    cluster,
    kind,
    name,
    namespace,
    part,
    file,
    line,
    replicas,
    maxReplicas: Number.isFinite(maxReplicas) ? maxReplicas : null,
    requests: quantities(requests),
    schedulable,
    why,
    pools: fits.map(({ provider }) => provider.name),
    cheapest: best && {
      pool: best.provider.name,
      instanceType: best.machine.name,
      price: best.offer.price ?? null,
      capacityType: best.offer.capacityType,
    },
  };
}

function isDaemonSet({ kind }: Workload): boolean {
  return kind === "DaemonSet";
}
