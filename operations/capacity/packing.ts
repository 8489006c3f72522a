// A packing as users read it: nodes by pool and type, how full they are, and what they cost.
import { groupBy } from "../../constructs/core";
import { combine, type Resources } from "../../constructs/kubernetes/quantity";
import { nodePrice } from "../../constructs/kubernetes/scheduling/nodes";
import { MOST, type Packed, type PackedNode } from "../../constructs/kubernetes/scheduling/packing";
import type { Workload } from "../../constructs/kubernetes/scheduling/workloads";
import { monthly, quantities, sumOf } from "./pools";

/** The share of what a node leaves for pods that they request, from 0 to 1. */
export interface Utilization {
  /** Of its CPU. */
  readonly cpu: number;
  /** Of its memory. */
  readonly memory: number;
  /** Of the pods that it may run. */
  readonly pods: number;
}

/** The pods of one workload on one node. */
export interface PackedPods {
  /** Such as `Deployment default/web`. */
  readonly workload: string;
  /** How many they are. */
  readonly count: number;
  /** The share of the node's CPU that they request together. */
  readonly cpu: number;
  /** The same for its memory. */
  readonly memory: number;
  /** Whether a DaemonSet runs them. */
  readonly isDaemonSet?: true;
}

/** The nodes of one pool, instance type and capacity type. */
export interface PackedNodes {
  /** The name of the pool or group. */
  readonly pool: string;
  /** `NodePool`, `node pool`, `node group` or `Fargate`. */
  readonly kind: string;
  /** Such as `m7g.large`. */
  readonly instanceType: string;
  /** `on-demand`, `spot` or `reserved`. */
  readonly capacityType: string;
  /** How many they are. */
  readonly count: number;
  /** Dollars a month for all of them, with their disks and fees, or `null` where a price is not known. */
  readonly monthlyCost: number | null;
  /** What one of them leaves for pods, as Kubernetes quantities. */
  readonly allocatable: Readonly<Record<string, string>>;
  /** How full they are together. */
  readonly utilization: Utilization;
  /** Each node, with its zone where that is known. */
  readonly each: readonly {
    readonly zone?: string;
    readonly utilization: Utilization;
    readonly pods: readonly PackedPods[];
  }[];
}

/** The pods of a workload that found no node. */
export interface UnplacedPods {
  /** Such as `Deployment default/web`. */
  readonly workload: string;
  /** How many they are. */
  readonly pods: number;
  /** The verdict on it alone. `true` means that it fits by itself, and not with the others. */
  readonly schedulable: boolean | null;
}

/** The nodes that a cluster runs for some number of replicas. */
export interface Packing {
  /** By pool and type. */
  readonly nodes: readonly PackedNodes[];
  /** Dollars a month for the nodes, or `null` where a price or some pods' nodes are not known. */
  readonly monthlyCost: number | null;
  /** With the control plane and the network. On a cluster that Keelson did not make, `null`. */
  readonly totalMonthlyCost: number | null;
  /** What found no node. */
  readonly unplaced: readonly UnplacedPods[];
}

/** A cluster with its own pods and all workloads, each at its least replicas. */
export interface ClusterPacking extends Packing {
  /** The cluster's name. */
  readonly cluster: string;
  /** The same with every autoscaler at its most replicas, where that differs. */
  readonly atMost?: Packing;
}

export function workloadTitle({
  kind,
  namespace,
  name,
  part,
}: Pick<Workload, "kind" | "namespace" | "name" | "part">): string {
  return `${kind} ${namespace}/${name}${part ? ` (${part})` : ""}`;
}

/** `hourlyFees` are the cluster's fees apart from nodes. `isWhole` is false if the cluster has nodes that the packing lacks. */
export function describePacking(
  { nodes, pending }: Packed,
  verdictOn: (workload: Workload) => boolean | null,
  { hourlyFees, isWhole }: { hourlyFees?: number; isWhole: boolean },
): Packing {
  const priceOf = ({ provider, machine, offer }: PackedNode): number | undefined =>
    nodePrice(provider, machine, offer.price);
  const alike = groupBy(nodes, ({ provider, machine, offer }) =>
    [provider.kind, provider.name, machine.name, offer.capacityType].join(" "),
  );
  const hourly = isWhole ? sumOf(nodes.map(priceOf)) : undefined;
  return {
    nodes: [...alike]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, all]) => {
        const [{ provider, machine, offer }] = all;
        const loads = all.map(podsOn);
        const requested = loads.map((load) => combine(load.map(({ requests }) => requests)));
        const share = (resource: string, amounts: Resources, nodes = 1): number =>
          Math.round(((amounts[resource] ?? 0) / (machine.allocatable[resource] || 1) / nodes) * 1e4) / 1e4;
        const utilization = (amounts: Resources, nodes = 1): Utilization => ({
          cpu: share("cpu", amounts, nodes),
          memory: share("memory", amounts, nodes),
          pods: share("pods", amounts, nodes),
        });
        return {
          ...{ pool: provider.name, kind: provider.kind, instanceType: machine.name },
          capacityType: offer.capacityType ?? "on-demand",
          count: all.length,
          monthlyCost: monthly(sumOf(all.map(priceOf))),
          allocatable: quantities(machine.allocatable),
          utilization: utilization(combine(requested), all.length),
          each: loads.map((load, index) => ({
            zone: all[index]?.offer.zone,
            utilization: utilization(requested[index] ?? {}),
            pods: load.map(({ workload, count, requests }) => ({
              workload: workloadTitle(workload),
              count,
              cpu: share("cpu", requests),
              memory: share("memory", requests),
              isDaemonSet: workload.kind === "DaemonSet" || undefined,
            })),
          })),
        };
      }),
    monthlyCost: monthly(hourly),
    totalMonthlyCost: monthly(sumOf([hourly, hourlyFees])),
    unplaced: [...pending].map(([workload, pods]) => ({
      workload: workloadTitle(workload),
      pods: Math.min(pods, MOST.pods),
      schedulable: verdictOn(workload),
    })),
  };
}

function podsOn({ pods, daemonSets }: PackedNode): { workload: Workload; count: number; requests: Resources }[] {
  return [...daemonSets.map((daemon) => [daemon, 1] as const), ...pods].map(([workload, count]) => {
    const { cpu = 0, memory = 0 } = workload.requests;
    return { workload, count, requests: { cpu: cpu * count, memory: memory * count, pods: count } };
  });
}
