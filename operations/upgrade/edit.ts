// Edits one cluster's own settings, so that no other cluster of its profiles changes.
import { isMap, valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import { layersOf, mergeLayers } from "../../stacks/fleet/profiles";

export function mergedSettings(data: AnyMap, name: string, own = valueAt(data, ["clusters", name]) as AnyMap): AnyMap {
  const profiles = isMap(data.profiles) ? data.profiles : {};
  return mergeLayers(layersOf({ at: ["clusters", name], settings: own }, profiles).layers);
}

/** A copy of a fleet's data in which one cluster has this value, or with `undefined` has none. */
export function withEdit(data: AnyMap, name: string, path: Path, value: unknown): AnyMap {
  const own = valueAt(data, ["clusters", name]) as AnyMap;
  const inherited = mergedSettings(data, name, { extends: own.extends });
  // Lists replace, so a cluster that changes one item needs the whole list.
  const listAt = path.findIndex((step) => typeof step === "number");
  const list = path.slice(0, Math.max(listAt, 0));
  const base = listAt < 0 ? own : withValue(own, list, valueAt(mergedSettings(data, name), list));
  const isInherited = valueAt(inherited, path) !== undefined;
  let edited = withValue(base, path, value ?? (isInherited ? null : undefined));
  for (let depth = path.length - 1; depth > 0 && value === undefined; depth--) {
    const parent = path.slice(0, depth);
    const isEmpty = Object.keys(valueAt(edited, parent) as AnyMap).length === 0;
    if (!isEmpty || valueAt(inherited, parent) === undefined) break;
    edited = withValue(edited, parent, undefined);
  }
  return withValue(data, ["clusters", name], edited) as AnyMap;
}
