import type { AddonContext } from "../definition";
import { grantedIdentity } from "../on-eks";
import { contextOf } from "../plan";
import { valueAt } from "../../core/maps";
import { hasToken } from "../../core/tokens";
import { quote } from "../../core/wording";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

/** By add-on: the value that names the cluster in the tags to which its role is limited, where it does. */
const NAME_VALUES: Readonly<Record<string, (context: AddonContext) => string[] | undefined>> = {
  "aws-load-balancer-controller": () => ["clusterName"],
  "cluster-autoscaler": ({ overrides }) =>
    valueAt(overrides, ["autoDiscovery", "tags"]) ? undefined : ["autoDiscovery", "clusterName"],
  "aws-ebs-csi-driver": ({ cluster, options: { volumeScope = cluster.existing ? "account" : "cluster" } }) =>
    volumeScope === "cluster" ? ["controller", "k8sTagClusterId"] : undefined,
};

export const otherClusterName: Rule<AddonSubject> = {
  name: "addons/other-cluster-name",
  severity: "error",
  summary: "A chart value names another cluster than the one that the add-on's role is limited to.",
  *check(addon) {
    const { definition, settings, cluster, site } = addon;
    // The user's own role or statements may allow the other name.
    if (!site || settings.roleArn !== undefined || settings.statements.length > 0) return;
    const at = NAME_VALUES[definition.name]?.(contextOf(addon, cluster));
    const value = at && valueAt(settings.values, at);
    if (!value || value === cluster.name || hasToken([value, cluster.name]) || !grantedIdentity(addon, site)) return;
    // Some charts render the value as a template.
    if (typeof value === "string" && value.includes("{{")) return;
    yield {
      path: ["values", ...at],
      message: `The role may change only what is tagged for ${quote(cluster.name)}, so AWS would deny its calls for ${quote(value)}.`,
      fix: "Remove it: the chart gets the cluster's name.",
    };
  },
};
