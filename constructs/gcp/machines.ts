import { isToken } from "../core/tokens";
import type { Taint } from "../kubernetes/fields";
import type { NodePoolSpec } from "./gke/node-pool";

/** `e2` for `e2-standard-4`, or `undefined` for a token. A custom type without a family is an N1. */
export function familyOf(machineType: string): string | undefined {
  return isToken(machineType) ? undefined : machineType.replace(/^custom-/, "n1-").split("-")[0];
}

const ARM_FAMILIES = ["t2a", "c4a", "n4a"];
export const ARM_TAINT: Taint = { key: "kubernetes.io/arch", value: "arm64", effect: "NoSchedule" };
const GPU_TAINT: Taint = { key: "nvidia.com/gpu", value: "present", effect: "NoSchedule" };

/** The taints of each pool that can have nodes, with those that GKE adds by itself. */
export function taintsOfPools(nodePools: Readonly<Record<string, NodePoolSpec>>): Taint[][] {
  const pools = Object.values(nodePools);
  // GKE taints GPU nodes only in a cluster that has others.
  const taintsGpus = pools.some(({ gpu }) => gpu === undefined);
  return pools
    .filter(({ count }) => count !== 0)
    .map(({ taints, machineType, gpu }) => [
      ...taints,
      ...(ARM_FAMILIES.includes(familyOf(machineType) ?? "") ? [ARM_TAINT] : []),
      ...(gpu && taintsGpus ? [GPU_TAINT] : []),
    ]);
}
