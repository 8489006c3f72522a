import { quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";
import { CONTROL_PLANE } from "../features";

export const metricsNeedPrometheus: Rule<GkeSpec> = {
  name: "gke/metrics-need-prometheus",
  severity: "error",
  summary: "Managed Service for Prometheus collects the metrics of workloads, kubelets and GPUs.",
  *check({ monitoring }) {
    if (monitoring === undefined || monitoring.managedPrometheus) return;
    for (const [index, component] of monitoring.components.entries()) {
      if (CONTROL_PLANE.some((own) => own === component)) continue;
      yield {
        path: ["monitoring", "components", index],
        message: `GKE collects ${quote(component)} with Managed Service for Prometheus, which is off.`,
        fix: 'Remove this component, or "managedPrometheus".',
      };
    }
  },
};
