import type { Rule } from "../../core";
import { unknownChartValues } from "../../kubernetes/helm/chart";
import type { ChosenAddon } from "../plan";

export const unknownValue: Rule<ChosenAddon> = {
  name: "addons/unknown-value",
  severity: "warning",
  summary: "A chart value is not one that the chart reads, so Helm would drop it silently.",
  check: ({ definition: { chart, valueNames }, settings }) =>
    unknownChartValues(valueNames, settings.values, settings.version ?? chart.version),
};
