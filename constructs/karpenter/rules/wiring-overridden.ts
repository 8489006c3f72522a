import { isToken, valueAt, type Rule } from "../../core";
import type { KarpenterSpec } from "../schema";
import type { KarpenterSubject } from ".";

/** Chart values that IAM must agree with: each one's path, the value that agrees, and how to set it for both. */
function wiredValues(
  { serviceAccountName }: KarpenterSpec,
  clusterName: string,
): [string[], string | undefined, string][] {
  return [
    [["settings", "clusterName"], clusterName, "Remove it: the chart gets the cluster's name."],
    [["settings", "interruptionQueue"], undefined, 'Name the queue in "interruptionQueue" instead.'],
    [["serviceAccount", "name"], serviceAccountName, 'Set "serviceAccountName" instead.'],
  ];
}

export const controllerWiringOverridden: Rule<KarpenterSubject> = {
  name: "karpenter/wiring-overridden",
  severity: "error",
  summary: "A chart value replaces one that the controller's IAM was made for.",
  *check({ karpenter, cluster }) {
    for (const [path, agreed, fix] of wiredValues(karpenter, cluster.name)) {
      const value = valueAt(karpenter.values, path);
      if (value === undefined || value === agreed || isToken(value) || isToken(agreed)) continue;
      yield {
        path: ["values", ...path],
        message: "The chart would use this value and the controller's role would not, so AWS would deny its calls.",
        fix,
      };
    }
  },
};
