import { unknownChartValues } from "../../kubernetes/helm/chart";
import type { Rule } from "../../core";
import { karpenterValueNames } from "../values";
import type { KarpenterSubject } from ".";

export const unknownKarpenterValue: Rule<KarpenterSubject> = {
  name: "karpenter/unknown-chart-value",
  severity: "warning",
  summary: "The `karpenter` chart does not read a value, and Helm would drop it silently.",
  check: ({ karpenter }) => unknownChartValues(karpenterValueNames, karpenter.values, karpenter.version),
};
