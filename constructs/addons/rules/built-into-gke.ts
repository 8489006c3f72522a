import { catalogue } from "..";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const builtIntoGke: Rule<AddonSubject> = {
  name: "addons/built-into-gke",
  severity: "warning",
  summary: "GKE runs a metrics server of its own.",
  *check({ definition, cluster }) {
    if (definition !== catalogue["metrics-server"] || cluster.platform !== "gke") return;
    yield {
      path: [],
      message: "GKE serves the metrics API itself, and Helm stops at objects that it finds there already.",
      fix: 'Remove the add-on. To drop one that a profile holds, write "metrics-server: null".',
    };
  },
};
