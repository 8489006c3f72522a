import { unknownChartValues } from "../../kubernetes/helm/chart-values";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const unknownValue: Rule<AddonSubject> = {
  name: "addons/unknown-value",
  severity: "warning",
  summary: "A chart value is not one that the chart reads, so Helm would drop it silently.",
  check: ({ definition: { chart, valueNames }, settings }) =>
    unknownChartValues(valueNames, settings.values, settings.version ?? chart.version),
};
