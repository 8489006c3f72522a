import type { Rule } from "../../core";
import type { ControllerSubject } from ".";

export const workflowsTooLate: Rule<ControllerSubject> = {
  name: "cluster-api/workflows-too-late",
  severity: "error",
  summary: "Argo Workflows arrives through Argo CD, after the apply that needs its CRDs.",
  *check({ argo }) {
    if (!argo.isDeferred) return;
    yield {
      path: ["delivery"],
      message: 'Argo CD installs it in its own time, so its CRDs would be missing when "clusterApi" is applied.',
      fix: 'Set "delivery: helm" on this add-on.',
    };
  },
};
