import { grantedIdentity } from "../on-eks";
import { contextOf, stepsTo } from "../plan";
import { valueAt } from "../../core/maps";
import { hasToken } from "../../core/tokens";
import { quote } from "../../core/wording";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const otherClusterName: Rule<AddonSubject> = {
  name: "addons/other-cluster-name",
  severity: "error",
  summary: "A chart value names another cluster than the one that the add-on's role is limited to.",
  *check(addon) {
    const { definition, settings, cluster, site } = addon;
    // The user's own role or statements may allow the other name.
    if (!site || settings.roleArn !== undefined || settings.statements.length > 0) return;
    const at = definition.clusterNameAt?.(contextOf(addon, cluster));
    if (at === undefined) return;
    const value = valueAt(settings.values, stepsTo(at));
    if (!value || value === cluster.name || hasToken([value, cluster.name]) || !grantedIdentity(addon, site)) return;
    // Some charts render the value as a template.
    if (typeof value === "string" && value.includes("{{")) return;
    yield {
      path: ["values", ...stepsTo(at)],
      message: `The role may change only what is tagged for ${quote(cluster.name)}, so AWS would deny its calls for ${quote(value)}.`,
      fix: "Remove it: the chart gets the cluster's name.",
    };
  },
};
