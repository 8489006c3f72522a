import type { Rule } from "../../core/rule";
import { contextOf } from "../plan";
import type { AddonSetSubject } from "./subject";

export const unservedApiVersion: Rule<AddonSetSubject> = {
  name: "addons/unserved-api-version",
  severity: "error",
  summary: "An object under `manifests` has an API version that the add-on which owns it no longer serves.",
  *check({ chosen, cluster, spec }) {
    for (const addon of chosen) {
      const { definition, settings } = addon;
      if ((settings.version ?? definition.chart.version) !== definition.chart.version) continue;
      const unserved = new Map(Object.entries(definition.unservedApis?.(contextOf(addon, cluster)) ?? {}));
      for (const [key, { objects }] of unserved.size > 0 ? Object.entries(spec.manifests) : []) {
        for (const [index, { apiVersion }] of objects.entries()) {
          if (!unserved.has(apiVersion)) continue;
          yield {
            path: ["manifests", key, "objects", index, "apiVersion"],
            message: `${definition.name} ${definition.chart.version} does not serve ${apiVersion}, so the apply would fail.`,
            fix: `Use ${unserved.get(apiVersion)}.`,
          };
        }
      }
    }
  },
};
