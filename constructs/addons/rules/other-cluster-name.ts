import { hasToken, quote, stepsTo, valueAt, type Rule } from "../../core";
import type { AddonSubject } from ".";

export const otherClusterName: Rule<AddonSubject> = {
  name: "addons/other-cluster-name",
  severity: "error",
  summary: "A chart value names another cluster than the one that the add-on's role is limited to.",
  *check(addon) {
    const { definition, settings, cluster, eks } = addon;
    // The user's own role or statements may allow the other name.
    if (!eks || settings.roleArn !== undefined || settings.statements.length > 0) return;
    const at = definition.clusterNameAt?.(addon.context);
    if (at === undefined) return;
    const value = valueAt(settings.values, stepsTo(at));
    if (!value || value === cluster.name || hasToken([value, cluster.name]) || !addon.granted) return;
    // Some charts render the value as a template.
    if (typeof value === "string" && value.includes("{{")) return;
    yield {
      path: ["values", ...stepsTo(at)],
      message: `The role may change only what is tagged for ${quote(cluster.name)}, so AWS would deny its calls for ${quote(value)}.`,
      fix: "Remove it: the chart gets the cluster's name.",
    };
  },
};
