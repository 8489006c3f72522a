import { hasToken, quote, stepsTo, valueAt, type Rule } from "../../core";
import { getsGoogleAccount } from "../identity";
import { serviceAccountOf } from "../plan";
import type { AddonSubject } from ".";

export const wiringOverridden: Rule<AddonSubject> = {
  name: "addons/wiring-overridden",
  severity: "error",
  summary: "A chart value moves the pods away from the service account that their role trusts.",
  *check(addon) {
    const { definition, settings, cluster, eks } = addon;
    const hasRole = eks ? addon.granted : cluster.platform === "gke" && getsGoogleAccount(addon);
    if (!definition.serviceAccount || !hasRole) return;
    const { namespace } = addon.context;
    const wiring = [
      {
        at: [...stepsTo(definition.serviceAccount.at), "name"],
        trusted: serviceAccountOf(addon),
        key: "serviceAccount.name",
      },
      { at: ["namespaceOverride"], trusted: namespace, key: "namespace" },
    ];
    for (const { at, trusted, key } of wiring) {
      const value = valueAt(settings.values, at);
      if (!value || value === trusted || hasToken([value, trusted])) continue;
      yield {
        path: ["values", ...at],
        message: `The role trusts ${quote(trusted)}, so pods under ${quote(value)} would have no credentials.`,
        fix: `Set the add-on's own ${quote(key)} instead, which the role and the chart both follow.`,
      };
    }
  },
};
