import { mapAt, nearest, quote, valueAt, type AnyMap, type Path, type Rule } from "../../core";
import type { ChartValueNames } from "../../kubernetes/helm/chart";
import { setName, setPath } from "../../kubernetes/helm/schema";
import { derivedValues, type ChosenAddon, type KnownCluster } from "../plan";

export const unknownChartDefault: Rule<ChosenAddon & { readonly cluster: KnownCluster }> = {
  name: "addons/unknown-chart-default",
  severity: "error",
  summary: "An entry of `chartDefaults` is neither a value that Keelson derives nor one that the chart reads.",
  *check({ definition, settings, cluster }) {
    if (settings.chartDefaults.length === 0) return;
    const derived = derivedValues({ definition, settings: { ...settings, chartDefaults: [] } }, cluster);
    for (const [index, name] of settings.chartDefaults.entries()) {
      const path = setPath(name);
      const fix = valueAt(derived, path) === undefined && fixFor(path, derived, definition.valueNames?.());
      if (!fix) continue;
      yield {
        path: ["chartDefaults", index],
        message: `Keelson derives no value ${quote(name)} for ${definition.name}, so this entry would have no effect.`,
        fix,
      };
    }
  },
};

/**
 * A value that the chart may read needs no fix: Keelson may derive it for another cluster of the same profile. Below the
 * top, the chart's names are not complete, so only a near miss counts there.
 */
function fixFor(path: Path, derived: AnyMap, chart?: ChartValueNames): string | undefined {
  for (const [depth, key] of path.entries()) {
    if (typeof key === "number") break;
    const above = path.slice(0, depth);
    const own = Object.keys(mapAt(valueAt(derived, above)));
    const read = valueAt(chart?.sections, [above.join(".")]);
    const names = [...own, ...(typeof read === "string" ? read.trim().split(/\s+/) : [])];
    // Helm hands `global` to every chart.
    if (names.includes(key) || (depth === 0 && key === "global")) continue;
    const dotted = path.slice(depth).join(".");
    if (own.includes(dotted)) return `Put a backslash before each dot within a key: ${setName([...above, dotted])}`;
    const meant = nearest(key, names);
    if (meant !== undefined && (read !== undefined || isSlip(key, meant))) return `Did you mean ${quote(meant)}?`;
    if (depth === 0 && chart) return "Remove it, or look its name up in the chart's values.yaml.";
  }
  return undefined;
}

/** In a map that takes any key, such as annotations, long keys that are both right can be much alike. */
function isSlip(key: string, meant: string): boolean {
  const { distance } = require("fastest-levenshtein") as typeof import("fastest-levenshtein");
  return distance(key, meant) <= 2;
}
