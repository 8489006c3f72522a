import { isMap, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { Problem } from "../../constructs/core/problem";
import { quote, suggest } from "../../constructs/core/wording";
import { formOf } from "./forms";
import { LIMITS } from "../../constructs/core/files";

/** One of the maps that a cluster is merged from, and where it stands in the file. */
export interface Layer {
  readonly at: Path;
  readonly settings: AnyMap;
}

/** A cluster's or profile's layers, weakest first. A profile that is reached twice counts once, at its first place. */
export function layersOf(own: Layer, profiles: AnyMap): { layers: Layer[]; problems: Problem[] } {
  const layers: Layer[] = [];
  const problems: Problem[] = [];
  const refuse = (rule: string, path: Path, message: string, fix: string): void => {
    problems.push({ rule, severity: "error", path, message, fix });
  };
  const done = new Set<string>();

  const visit = ({ at, settings: { extends: parents, ...settings } }: Layer, trail: readonly string[]): void => {
    for (const [index, name] of [parents ?? []].flat().entries()) {
      const path = Array.isArray(parents) ? [...at, "extends", index] : [...at, "extends"];
      const key = typeof name === "object" ? JSON.stringify(name) : String(name);
      const profile = Object.hasOwn(profiles, key) ? profiles[key] : undefined;
      if (!isMap(profile)) {
        const fix = suggest(key, Object.keys(profiles), 'Add it under "profiles".');
        refuse("profile/unknown", path, `There is no profile ${quote(name)} that holds settings.`, fix);
      } else if (trail.includes(key)) {
        const circle = [...trail.slice(trail.indexOf(key)), key].join(" → ");
        refuse(
          "profile/cycle",
          path,
          `Profiles extend each other in a circle: ${circle}.`,
          "Remove one of these links.",
        );
      } else if (!done.has(key) && done.size >= LIMITS.profiles) {
        refuse(
          "file/too-large",
          own.at,
          `This is merged from over ${LIMITS.profiles} profiles.`,
          "Combine some of them.",
        );
        return;
      } else if (!done.has(key)) {
        done.add(key);
        visit({ at: ["profiles", key], settings: profile }, [...trail, key]);
      }
    }
    layers.push({ at, settings });
  };
  visit(own, own.at[0] === "profiles" ? [String(own.at[1])] : []);
  return { layers, problems };
}

/** Maps merge, lists replace, and a null removes what was inherited. Any other null stays, to be refused or passed on. */
export function mergeLayers(layers: readonly Layer[]): AnyMap {
  return layers.reduce<AnyMap>((merged, { settings }) => merge(merged, settings, []), {});
}

function merge(base: AnyMap, over: AnyMap, path: Path): AnyMap {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over)) {
    const inherited = merged.get(key);
    if (value === undefined) continue;
    if (value === null && inherited !== undefined && inherited !== null && !isInChartValues(path)) merged.delete(key);
    else merged.set(key, inherited === undefined ? value : mergeAt(inherited, value, [...path, key]));
  }
  return Object.fromEntries(merged);
}

/** Merges two values that stand at one path of a cluster. A form such as `$variable` is one value, and not a map. */
export function mergeAt(base: unknown, over: unknown, path: Path): unknown {
  return isMap(base) && isMap(over) && !formOf(base) && !formOf(over) ? merge(base, over, path) : over;
}

const CHART_VALUES =
  /^(karpenter|(releases|addons)\n.*|clusterApi\ntemplates\n.*\n(addons\n.*|(?!addons|machinePools)\w+))\nvalues(\n|$)/;

/** Whether a path from a cluster is, or lies inside, a chart's values. A `values` that is somebody's name is not. */
export function isInChartValues(path: Path): boolean {
  return CHART_VALUES.test(path.join("\n"));
}
