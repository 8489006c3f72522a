// What a chart of the catalogue installs, for when it is not at hand. `scripts/chart-summaries` renders each chart with
// its add-on's values, and again with one value changed at a time, and keeps the little that the rules on objects read.
import { isDeepStrictEqual } from "node:util";
import {
  getOrInsert,
  groupBy,
  hasToken,
  isMap,
  isToken,
  startsWith,
  valueAt,
  withValue,
  type AnyMap,
  type Path,
} from "../../core";
import { kubernetesObject, type KubernetesObject } from "../fields";
import type { RenderedObject } from "./inventory";
import { CRD, typeOf } from "./kinds";

/** How a chart's objects change when one value differs from the summary's `values`. Objects are named by their index. */
export interface ValueEffect {
  readonly at: Path;
  /** For a switch, the position that has this effect. */
  readonly when?: boolean;
  readonly adds?: readonly RenderedObject[];
  readonly removes?: readonly number[];
  /** The fields that it sets. `null` removes the field, and without a `value` the field gets the chart value itself. */
  readonly sets?: readonly (readonly [object: number, field: Path, value?: unknown])[];
  /** Whether the value is a list of objects, which the chart prints. */
  readonly holdsObjects?: boolean;
}

export interface ChartSummary {
  readonly version: string;
  /** The values that give `objects`. A token stands for any value. */
  readonly values: AnyMap;
  readonly objects: readonly RenderedObject[];
  readonly effects: readonly ValueEffect[];
}

export interface Summarized {
  readonly objects: readonly RenderedObject[];
  /** False if objects are left out, because a value that the summary does not know may change them. */
  readonly isWhole: boolean;
  /** Whether the objects that are left out may include this type. */
  mayLack?(type: string): boolean;
}

/** These values set only fields that no summary holds. */
const NEVER_SUMMARIZED =
  /^(resources|tolerations|nodeSelector|podAnnotations|logLevel|registry|repository|tag|imagePullSecrets|ipFamilies|\w*[eE]nv(Vars)?)$/;

const MAY_HOLD_OBJECTS = /objects|manifests|extra(Deploy|Resources|Templates)|classes|quota/i;

export function summarize(summary: ChartSummary, values: AnyMap): Summarized {
  const changed = changedPaths(summary.values, values, []);
  if (changed.length === 0) return { objects: summary.objects, isWhole: true };
  const isChanged = ({ at }: ValueEffect): boolean =>
    changed.some((path) => startsWith(path, at) || startsWith(at, path));
  const given = summary.effects.filter((effect) => isChanged(effect) && valueAt(values, effect.at) !== undefined);
  const flipped = given.filter(({ at, when }) => when !== undefined && valueAt(values, at) === when);
  // A value inside a disabled component has no effect. One inside a component that the user enabled was never tried by
  // the generator.
  const isInside = (path: Path, { at }: ValueEffect): boolean =>
    at.length > 1 && at.at(-1) === "enabled" && startsWith(path, at.slice(0, -1)) && !startsWith(path, at);
  const isOff = (path: Path): boolean => flipped.some((effect) => !effect.when && isInside(path, effect));
  const isTried = ({ at, when }: ValueEffect): boolean =>
    when === undefined || typeof valueAt(values, at) === "boolean";
  const isExplained = (path: Path): boolean =>
    isOff(path) ||
    (!flipped.some((effect) => effect.adds && isInside(path, effect)) &&
      given.some((effect) => startsWith(path, effect.at) && isTried(effect)));
  const unexplained = changed.filter((path) => !isExplained(path));
  // The more specific of two values wins, as `webhook.replicas` does over `global.replicas`.
  const applied = given
    .filter((effect) => (effect.when === undefined || flipped.includes(effect)) && !isOff(effect.at))
    .sort((a, b) => Number(b.at[0] === "global") - Number(a.at[0] === "global"));

  const objects: (RenderedObject | undefined)[] = [...summary.objects];
  for (const { at, sets = [], removes = [] } of applied) {
    for (const index of removes) objects[index] = undefined;
    for (const [index, field, value = valueAt(values, at)] of sets) {
      const one = objects[index];
      if (one)
        objects[index] = { ...one, object: withValue(one.object, field, value ?? undefined) as KubernetesObject };
    }
  }
  const mayChange = reachOf(summary, unexplained);
  const kept = objects.flatMap((one, index) => (one && !mayChange(one, index) ? one : []));
  const added = applied
    .filter(({ at }) => !unexplained.some((path) => path[0] === at[0] || !componentsOf(summary).has(path[0])))
    .flatMap(({ at, adds = [], holdsObjects }) => (holdsObjects ? objectsIn(valueAt(values, at)) : adds));
  const hasTemplates = applied.some(({ at, holdsObjects }) => holdsObjects && !isPlain(valueAt(values, at)));
  const isNamed = (pattern: RegExp): boolean => unexplained.some((path) => pattern.test(path.join(".")));
  const isItsOwn = (type: string): boolean =>
    [summary.objects, ...summary.effects.map(({ adds = [] }) => adds)]
      .flat()
      .some(({ object }) => typeOf(object) === type);
  return {
    objects: [...kept, ...added.map((one) => ({ ...one, isSwitchedOn: true }))],
    isWhole: unexplained.length === 0 && !hasTemplates,
    mayLack: (type) =>
      hasTemplates ||
      isNamed(MAY_HOLD_OBJECTS) ||
      (type === CRD ? isNamed(/crd/i) : !type.startsWith("apps/") && isItsOwn(type)),
  };
}

/** The leaves in which two sets of values differ. A list is one leaf. */
function changedPaths(usual: unknown, given: unknown, path: Path): Path[] {
  if (NEVER_SUMMARIZED.test(String(path.at(-1))) || (isToken(usual) && given !== undefined)) return [];
  const maps = [usual, given].filter((value) => value !== undefined);
  if (!maps.every((value) => isMap(value) && !isToken(value))) return isDeepStrictEqual(usual, given) ? [] : [path];
  const keys = new Set(maps.flatMap((map) => Object.keys(map as AnyMap)));
  return [...keys].flatMap((key) => changedPaths(valueAt(usual, [key]), valueAt(given, [key]), [...path, key]));
}

/** The top-level values that hold one part of the chart each, with that part's objects. */
function componentsOf(summary: ChartSummary): Map<unknown, Set<number>> {
  return getOrInsert(components, summary, () => {
    const inside = summary.effects.filter(({ at }) => at.length > 1 && at[0] !== "global");
    const touched = ({ removes = [], sets = [] }: ValueEffect): number[] => [
      ...removes,
      ...sets.map(([index]) => index),
    ];
    // Only a component with an `enabled` value shows which objects are its own.
    const switched = new Set(
      inside
        .filter(({ at, when }) => at.length === 2 && at[1] === "enabled" && when !== undefined)
        .map(({ at }) => at[0]),
    );
    const byKey = groupBy(
      inside.filter(({ at }) => switched.has(at[0])),
      ({ at }) => at[0],
    );
    return new Map([...byKey].map(([key, effects]) => [key, new Set(effects.flatMap(touched))]));
  });
}
const components = new WeakMap<ChartSummary, Map<unknown, Set<number>>>();

/** Returns a test of whether these values may change an object. A CRD is changed only by a value with "crd" in its path. */
function reachOf(summary: ChartSummary, paths: readonly Path[]): (one: RenderedObject, index: number) => boolean {
  const reached = paths.map((path) => componentsOf(summary).get(path[0]));
  return ({ object }, index) =>
    object.kind === "CustomResourceDefinition"
      ? paths.some((path) => /crd/i.test(path.join(".")))
      : reached.some((objects) => objects?.has(index) ?? true);
}

/** Whether a value holds no template. A chart passes such values through `tpl`, whose result is unknown. */
function isPlain(value: unknown): boolean {
  return !hasToken(value) && !JSON.stringify(value).includes("{{");
}

function objectsIn(list: unknown): RenderedObject[] {
  const { parseAppliedYaml } = require("../../core/yaml") as typeof import("../../core/yaml");
  return Object.values(list ?? {})
    .filter(isPlain)
    .flatMap((item) => (typeof item === "string" ? parseAppliedYaml(item) : [item]))
    .flatMap((item) => (kubernetesObject.safeParse(item).success ? { object: item as KubernetesObject } : []));
}
