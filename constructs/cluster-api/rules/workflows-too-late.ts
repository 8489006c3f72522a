import type { ControllerSubject } from "./subject";
import type { Rule } from "../../core/rule";

export const workflowsTooLate: Rule<ControllerSubject> = {
  name: "cluster-api/workflows-too-late",
  severity: "error",
  summary: "Argo Workflows arrives through Argo CD, after the apply that needs its CRDs.",
  *check({ isApplication }) {
    if (!isApplication) return;
    yield {
      path: ["addons", "argo-workflows", "delivery"],
      message: 'Argo CD installs it in its own time, so its CRDs would be missing when "clusterApi" is applied.',
      fix: 'Set "delivery: helm" on this add-on.',
    };
  },
};
