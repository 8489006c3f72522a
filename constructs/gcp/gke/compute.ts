// Where a GKE cluster's nodes come from. Rules and stacks ask here, and do not read the cluster's keys themselves.
import * as z from "zod";
import type { Taint } from "../../kubernetes/fields";
import { isArm } from "../machines";
import { diskSize, type NodePoolSpec } from "./node-pool";
import type { ClusterSpec } from "./schema";
import { wholeNumber } from "../../core/fields";
import { acceleratorType } from "../fields";

export const autoProvisioningSchema = z.strictObject({
  /** The most that the cluster may have, counting the nodes of `nodePools` too. */
  limits: z.strictObject({
    /** vCPUs. */
    cpu: wholeNumber(1),
    /** Memory, in GB. */
    memoryGb: wholeNumber(1),
    /** GPUs by accelerator type, such as `nvidia-l4`. GKE provisions no type that is not here. @default {} */
    gpus: z.record(acceleratorType, wholeNumber(1)).default({}),
  }),
  /** `OPTIMIZE_UTILIZATION` packs pods tighter and removes idle nodes sooner, in every pool. @default "BALANCED" */
  profile: z.enum(["BALANCED", "OPTIMIZE_UTILIZATION"]).default("BALANCED"),
  /** The boot disk of the nodes that GKE adds. @default {} */
  disk: z
    .strictObject({
      /** The size in GB. @default 100 */
      sizeGb: diskSize.default(100),
      /** The kind of disk. @default "pd-balanced" */
      type: z.enum(["pd-standard", "pd-balanced", "pd-ssd"]).default("pd-balanced"),
    })
    .prefault({}),
});

export interface Compute {
  /** The pools that the cluster names. */
  readonly pools: Readonly<Record<string, NodePoolSpec>>;
  /** Whether GKE makes nodes for any pending pod, as Autopilot and node auto-provisioning do. */
  readonly provisions: boolean;
}

export function computeOf(spec: ClusterSpec): Compute {
  return { pools: spec.nodePools, provisions: provisionsNodes(spec) };
}

/** It also takes settings that have not been parsed, since the answer decides their schema. */
export function provisionsNodes(settings: { autopilot?: unknown; autoProvisioning?: unknown }): boolean {
  return Boolean(settings.autopilot) || Boolean(settings.autoProvisioning);
}

/** How the name starts of a pool that the settings do not name, or `undefined` where there should be none. */
export function otherPoolsPrefix(spec: { existing: boolean; autoProvisioning?: unknown }): string | undefined {
  if (spec.existing) return "";
  return spec.autoProvisioning ? "nap-" : undefined;
}

export const ARM_TAINT: Taint = { key: "kubernetes.io/arch", value: "arm64", effect: "NoSchedule" };
const GPU_TAINT: Taint = { key: "nvidia.com/gpu", value: "present", effect: "NoSchedule" };

/** The taints of each kind of node that the cluster can have, with those that GKE adds by itself. */
export function nodeTaints(compute: Compute): Taint[][] {
  const pools = Object.values(compute.pools);
  // GKE taints GPU nodes only in a cluster that has others.
  const taintsGpus = pools.some(({ gpu }) => gpu === undefined);
  const named = pools
    .filter(({ count }) => count !== 0)
    .map(({ taints, machineType, gpu }) => [
      ...taints,
      ...(isArm(machineType) ? [ARM_TAINT] : []),
      ...(gpu && taintsGpus ? [GPU_TAINT] : []),
    ]);
  return compute.provisions ? [...named, []] : named;
}
