// The nodes that GKE provisions by itself.
import * as z from "zod";
import { wholeNumber } from "../../core/fields";
import { acceleratorType } from "../fields";
import { diskSize } from "./node-pool";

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

/** It also takes settings that have not been parsed, since the answer decides their schema. */
export function provisionsNodes(settings: { autopilot?: unknown; autoProvisioning?: unknown }): boolean {
  return Boolean(settings.autopilot) || Boolean(settings.autoProvisioning);
}

/** How the name starts of a pool that the settings do not name, or `undefined` where there should be none. */
export function otherPoolsPrefix(spec: { existing: boolean; autoProvisioning?: unknown }): string | undefined {
  if (spec.existing) return "";
  return spec.autoProvisioning ? "nap-" : undefined;
}
