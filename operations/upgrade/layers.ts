// Decides where an edit of a cluster's settings is written: in a profile where that changes no other cluster, and else
// on the cluster itself.
import { isSame, mapAt } from "../../constructs/core/differences";
import { valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import { startsWith, type Path } from "../../constructs/core/problem";
import { layersOf, mergeLayers, origin, type Layer } from "../../stacks/fleet/profiles";
import type { FleetSource } from "../../stacks/fleet/source";

/** A value for a path of a cluster's merged settings. `undefined` removes the key. */
export interface ClusterEdit {
  readonly cluster: string;
  readonly path: Path;
  readonly value: unknown;
}

/** A key of one cluster or profile. */
export interface LayerKey {
  readonly at: Path;
  readonly path: Path;
}

function layersAt({ data }: FleetSource, at: Path, settings = valueAt(data, at) as AnyMap): Layer[] {
  return layersOf({ at, settings }, mapAt(data, "profiles")).layers;
}

/** What a cluster or profile has at a path, by itself or from its profiles. */
export function mergedValue(source: FleetSource, { at, path }: LayerKey): unknown {
  return valueAt(mergeLayers(layersAt(source, at)), path) ?? undefined;
}

function inheritedValue(source: FleetSource, { at, path }: LayerKey): unknown {
  const parents = { extends: valueAt(source.data, [...at, "extends"]) };
  return valueAt(mergeLayers(layersAt(source, at, parents)), path) ?? undefined;
}

export function extendsProfile(source: FleetSource, cluster: string, profile: string): boolean {
  return layersAt(source, ["clusters", cluster]).some(({ at }) => isSame(at, ["profiles", profile]));
}

/** A list replaces the one that it inherits, so an item can be overridden only together with its whole list. */
function unitOf(path: Path): Path {
  const index = path.findIndex((step) => typeof step === "number");
  return index < 0 ? path : path.slice(0, index);
}

/** A copy of a fleet in which one cluster or profile has this value, or with `undefined` has none. */
export function withEdit(source: FleetSource, place: LayerKey, value: unknown): FleetSource {
  const { at, path } = place;
  const unit = unitOf(path);
  const whole = withValue(mergedValue(source, { at, path: unit }), path.slice(unit.length), value);
  const edited = withOwn(
    source,
    { at, path: unit },
    whole ?? (inheritedValue(source, place) === undefined ? undefined : null),
  );
  const layers = layersAt(source, at);
  return {
    ...edited,
    // A list that was copied from a profile keeps the raw scalars that it has there.
    spelling(where) {
      if (!startsWith(where, at)) return source.spelling?.(where);
      return startsWith(where.slice(2), path) ? undefined : source.spelling?.(origin(layers, where.slice(2)));
    },
  };
}

/**
 * Sets or removes a key in one cluster or profile. A map that this leaves empty is removed too, unless the map would
 * then not exist at all.
 */
function withOwn(source: FleetSource, { at, path }: LayerKey, value: unknown): FleetSource {
  let own = withValue(valueAt(source.data, at), path, value);
  for (let depth = path.length - 1; depth > 0 && value === undefined; depth--) {
    const parent = path.slice(0, depth);
    const isEmpty = Object.keys(valueAt(own, parent) as AnyMap).length === 0;
    if (!isEmpty || inheritedValue(source, { at, path: parent }) === undefined) break;
    own = withValue(own, parent, undefined);
  }
  return { ...source, data: withValue(source.data, at, own) };
}

/**
 * Edits several clusters, and removes the overrides that then only repeat a profile. A value may be written to the
 * profile that it comes from, or to `profile`.
 */
export function withEdits(
  before: FleetSource,
  edits: readonly ClusterEdit[],
  profile?: string,
): { after: FleetSource; places: LayerKey[] } {
  const clusters = Object.keys(mapAt(before.data, "clusters")).map((name): Path => ["clusters", name]);
  const isAt = (source: FleetSource, goal: FleetSource, at: Path, path: Path): boolean =>
    isSame(mergedValue(source, { at, path: unitOf(path) }), mergedValue(goal, { at, path: unitOf(path) }));

  let after = before;
  const places: LayerKey[] = [];
  const shared = new Set<string>();
  for (const { cluster, path, value } of edits) {
    const own: LayerKey = { at: ["clusters", cluster], path };
    if (isSame(mergedValue(after, own), value)) continue;
    // A profile may be edited only if every cluster that the edit changes is meant to get this value.
    const fits = (place: LayerKey): boolean => {
      const id = JSON.stringify([place, value]);
      if (place.at[0] !== "profiles" || shared.has(id)) return false;
      const edited = withEdit(after, place, value);
      const isUnharmed = (at: Path): boolean =>
        isAt(edited, after, at, path) ||
        edits.some((one) => one.cluster === at[1] && isSame(one.path, path) && one.value === value);
      if (clusters.every(isUnharmed)) return isSame(mergedValue(edited, own), value);
      shared.add(id);
      return false;
    };
    const homes = [origin(layersAt(after, own.at), path).slice(0, 2), ...(profile ? [["profiles", profile]] : [])];
    const place = homes.map((at) => ({ at, path })).find(fits) ?? own;
    after = withEdit(after, place, value);
    places.push(place);
  }

  const profiles = Object.keys(mapAt(before.data, "profiles")).map((name): Path => ["profiles", name]);
  for (const edited of [...places]) {
    const path = unitOf(edited.path);
    for (const at of edited.at[0] === "profiles" ? [...profiles, ...clusters] : [edited.at]) {
      const own = valueAt(after.data, [...at, ...path]);
      if (own === undefined || !layersAt(after, at).some((layer) => isSame(layer.at, edited.at))) continue;
      if (!isSame(own ?? undefined, inheritedValue(after, { at, path }))) continue;
      const without = withOwn(after, { at, path }, undefined);
      // A profile's value may also override that of another profile, which a cluster lists before it.
      if (at[0] === "profiles" && !clusters.every((one) => isAt(without, after, one, path))) continue;
      after = without;
      if (!isSame(at, edited.at)) places.push({ at, path });
    }
  }
  return { after, places };
}
