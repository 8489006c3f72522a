import { isMap, type AnyMap } from "../../core/maps";
import type { Path } from "../../core/path";
import { isToken } from "../../core/tokens";
import { nearest, quote } from "../../core/wording";
import type { Finding } from "../../core/rule";

/** The names of the values that one version of a chart reads. Helm drops any other name without a word. */
export interface ChartValueNames {
  readonly chart: string;
  readonly version: string;
  /**
   * Names with spaces between them, by the dotted path of the map that holds them; `""` is the top. A map that the chart
   * passes on whole is left out, since any key is right there.
   */
  readonly sections: Readonly<Record<string, string>>;
}

/**
 * Finds the values that a chart does not read, with paths that start at `values`. A name that is like none of the
 * chart's is reported only at the top and for the version that the names are from: elsewhere it may just be new.
 */
export function* unknownChartValues(
  loadNames: (() => ChartValueNames) | undefined,
  values: AnyMap,
  version?: string,
): Iterable<Finding> {
  if (loadNames === undefined || Object.keys(values).length === 0) return;
  const known = loadNames();
  const isSameVersion = version === undefined || version === known.version;

  const visit = function* (map: unknown, path: Path): Iterable<Finding> {
    const section = path.join(".");
    if (!isMap(map) || isToken(map) || !Object.hasOwn(known.sections, section)) return;
    const names = (known.sections[section] ?? "").trim().split(/\s+/);
    for (const [key, value] of Object.entries(map)) {
      if (names.includes(key)) {
        yield* visit(value, [...path, key]);
        continue;
      }
      // Helm hands `global` to every chart.
      if (isToken(key) || (section === "" && key === "global")) continue;
      const meant = nearest(key, names) ?? dotted(key, names);
      const homes = isSameVersion ? sectionsWith(key, known) : [];
      // A name that many sections have is one of Kubernetes' own, which a helper may read here unseen.
      const home = homes.length === 1 ? [homes[0], key].filter(Boolean).join(".") : undefined;
      if (meant === undefined && home === undefined && !(section === "" && isSameVersion)) continue;
      yield {
        path: ["values", ...path, key],
        message: `The chart ${known.chart} ${known.version} reads no value ${quote([...path, key].join("."))}, so this would have no effect.`,
        fix: fixFor(meant ?? home),
      };
    }
  };
  yield* visit(values, []);
}

function sectionsWith(key: string, { sections }: ChartValueNames): string[] {
  return Object.keys(sections).filter((section) => ` ${sections[section]} `.includes(` ${key} `));
}

function fixFor(meant: string | undefined): string {
  return meant === undefined
    ? "Look its name up in the chart's values.yaml, or remove it."
    : `Did you mean ${quote(meant)}?`;
}

/** A key written as for `helm --set`, turned into the maps that it stands for. */
function dotted(key: string, names: readonly string[]): string | undefined {
  const steps = key.split(".");
  if (steps.length < 2 || !names.includes(steps[0] ?? "")) return undefined;
  return `${steps.join(": { ")}: …${" }".repeat(steps.length - 1)}`;
}
