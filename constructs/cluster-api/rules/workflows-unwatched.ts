import { watchLimits } from "../../addons/catalogue/argo-workflows";
import { hasToken, quote, type Rule } from "../../core";
import type { ControllerSubject } from ".";

export const workflowsUnwatched: Rule<ControllerSubject> = {
  name: "cluster-api/workflows-unwatched",
  severity: "error",
  summary: "Argo Workflows is set up to pass over the workflows of Cluster API, which would never start.",
  *check({ namespace, argo }) {
    const own = argo.plan.namespace;
    const { toNamespace, toInstance } = watchLimits(argo.settings.values);
    if (toNamespace && own !== namespace && !hasToken([own, namespace])) {
      yield {
        path: ["values", ...toNamespace],
        message: `Argo Workflows would watch only ${quote(own)}, so the workflows in ${quote(namespace)} would never start.`,
        fix: `Remove this value, or set the add-on's "namespace" to ${quote(namespace)}.`,
      };
    }
    if (toInstance) {
      yield {
        path: ["values", ...toInstance],
        message:
          "Argo Workflows would run only workflows that carry its instance ID, and those of Cluster API carry none.",
        fix: "Remove this value, or waive this if another controller without an ID watches their namespace.",
      };
    }
  },
};
