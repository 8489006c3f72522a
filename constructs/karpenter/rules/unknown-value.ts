import { unknownChartValues } from "../../kubernetes/helm/chart-values";
import type { Rule } from "../../core/rule";
import type { KarpenterSubject } from "./subject";

export const unknownValue: Rule<KarpenterSubject> = {
  name: "karpenter/unknown-chart-value",
  severity: "warning",
  summary: "The `karpenter` chart does not read a value, and Helm would drop it silently.",
  check: ({ karpenter }) => unknownChartValues("karpenter", karpenter.values, karpenter.version),
};
