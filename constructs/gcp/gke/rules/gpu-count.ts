import { known, quote, type Rule } from "../../../core";
import { builtInGpus } from "../../machines";
import type { NodePoolSubject } from ".";

export const gpuCount: Rule<NodePoolSubject> = {
  name: "gke/gpu-count",
  severity: "error",
  summary: "An accelerator-optimized machine type has a fixed number of GPUs.",
  *check({ pool: { machineType, gpu } }) {
    const fixed = builtInGpus(machineType);
    const count = known(gpu?.count);
    if (fixed === undefined || count === undefined || count === fixed) return;
    yield {
      path: ["gpu", "count"],
      message: `${quote(machineType)} has ${fixed} ${fixed === 1 ? "GPU" : "GPUs"}, and GKE refuses a count of ${count}.`,
      fix: `Write ${fixed}, or use another machine type.`,
    };
  },
};
