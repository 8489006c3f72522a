import { quote, type Rule } from "../../../core";
import { machineFamilyOf } from "../../machines";
import type { NodePoolSubject } from ".";

/** A GPU that is not here is not judged. */
const FAMILIES = new Map([
  ["nvidia-tesla-p4", "n1"],
  ["nvidia-tesla-p100", "n1"],
  ["nvidia-tesla-t4", "n1"],
  ["nvidia-tesla-v100", "n1"],
  ["nvidia-l4", "g2"],
  ["nvidia-tesla-a100", "a2"],
  ["nvidia-a100-80gb", "a2"],
  ["nvidia-h100-80gb", "a3"],
  ["nvidia-h100-mega-80gb", "a3"],
  ["nvidia-h200-141gb", "a3"],
  ["nvidia-b200", "a4"],
  ["nvidia-gb200", "a4x"],
  ["nvidia-rtx-pro-6000", "g4"],
]);

export const gpuMismatch: Rule<NodePoolSubject> = {
  name: "gke/gpu-mismatch",
  severity: "error",
  summary: "Each kind of GPU fits one machine family.",
  *check({ pool: { machineType, gpu } }) {
    const family = machineFamilyOf(machineType);
    const wanted = gpu && FAMILIES.get(gpu.type);
    if (family === undefined || wanted === undefined || family === wanted) return;
    yield {
      path: ["machineType"],
      message: `${quote(machineType)} cannot have the GPU ${quote(gpu?.type)}.`,
      fix: `Use a machine type that starts with "${wanted}-", or another GPU.`,
    };
  },
};
