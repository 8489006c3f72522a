import type { ChartValueNames } from "../kubernetes/helm/chart-values";

/** The values that the pinned `karpenter` chart reads. */
export function karpenterValueNames(): ChartValueNames {
  return require("./value-names.json");
}
