// Where a GKE cluster's nodes come from. Rules and stacks ask here, and do not read the cluster's keys themselves.
import type { Taint } from "../../kubernetes/fields";
import { isArm } from "../machines";
import type { NodePoolSpec } from "./node-pool";
import type { ClusterSpec } from "./schema";

export interface Compute {
  /** The pools that the cluster names. */
  readonly pools: Readonly<Record<string, NodePoolSpec>>;
}

export function computeOf({ nodePools }: Pick<ClusterSpec, "nodePools">): Compute {
  return { pools: nodePools };
}

export const ARM_TAINT: Taint = { key: "kubernetes.io/arch", value: "arm64", effect: "NoSchedule" };
const GPU_TAINT: Taint = { key: "nvidia.com/gpu", value: "present", effect: "NoSchedule" };

/** The taints of each kind of node that the cluster can have, with those that GKE adds by itself. */
export function nodeTaints(compute: Compute): Taint[][] {
  const pools = Object.values(compute.pools);
  // GKE taints GPU nodes only in a cluster that has others.
  const taintsGpus = pools.some(({ gpu }) => gpu === undefined);
  return pools
    .filter(({ count }) => count !== 0)
    .map(({ taints, machineType, gpu }) => [
      ...taints,
      ...(isArm(machineType) ? [ARM_TAINT] : []),
      ...(gpu && taintsGpus ? [GPU_TAINT] : []),
    ]);
}
