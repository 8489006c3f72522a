import { catalogue } from "../../addons";
import { valueAt } from "../../core/maps";
import { hasToken } from "../../core/tokens";
import { quote } from "../../core/wording";
import type { ControllerSubject } from "./subject";
import type { Rule } from "../../core/rule";

const VALUES = ["addons", "argo-workflows", "values"];

export const workflowsUnwatched: Rule<ControllerSubject> = {
  name: "cluster-api/workflows-unwatched",
  severity: "error",
  summary: "Argo Workflows is set up to pass over the workflows of Cluster API, which would never start.",
  *check({ namespace, argo: { values, namespace: own = catalogue["argo-workflows"].namespace } }) {
    if (values.singleNamespace === true && own !== namespace && !hasToken([own, namespace])) {
      yield {
        path: [...VALUES, "singleNamespace"],
        message: `Argo Workflows would watch only ${quote(own)}, so the workflows in ${quote(namespace)} would never start.`,
        fix: `Remove this value, or set the add-on's "namespace" to ${quote(namespace)}.`,
      };
    }
    const instance = ["controller", "instanceID", "enabled"];
    if (valueAt(values, instance) === true) {
      yield {
        path: [...VALUES, ...instance],
        message:
          "Argo Workflows would run only workflows that carry its instance ID, and those of Cluster API carry none.",
        fix: "Remove this value, or waive this if another controller without an ID watches their namespace.",
      };
    }
  },
};
