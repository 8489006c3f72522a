import type { Rule } from "../../core";
import type { AddonSubject } from ".";

export const unservedApiVersion: Rule<AddonSubject> = {
  name: "addons/unserved-api-version",
  severity: "error",
  summary: "An object under `manifests` has an API version that the add-on which owns it no longer serves.",
  *check({ definition, settings, context, resolved }) {
    const { name, chart } = definition;
    const unserved = new Map(Object.entries(definition.unservedApis?.(context) ?? {}));
    if (unserved.size === 0 || (settings.version ?? chart.version) !== chart.version) return;
    for (const { objects, path } of resolved.installed) {
      for (const [index, { apiVersion }] of objects.entries()) {
        if (!unserved.has(apiVersion)) continue;
        yield {
          path: [...path, "objects", index, "apiVersion"],
          message: `${name} ${chart.version} does not serve ${apiVersion}, so the apply would fail.`,
          fix: `Use ${unserved.get(apiVersion)}.`,
        };
      }
    }
  },
};
