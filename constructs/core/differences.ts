import { isDeepStrictEqual } from "node:util";
import { isMap, unlessEmpty, valueAt, type AnyMap } from "./maps";
import { formatPath } from "./problem";

/** A map's key, a list's index, or the name of a list's item. */
export type PathSegment = string | number | { readonly item: string };

export interface Difference<Value = unknown> {
  readonly steps: readonly PathSegment[];
  readonly before: Value;
  readonly after: Value;
}

/** The parts of two values to compare next: none if they count as the same, and `undefined` if they differ as a whole. */
export type Splitter<Value = unknown> = (pair: Difference<Value>) => Difference<Value>[] | undefined;

/** Keys that tell a list's items apart, so that an insertion does not show as an edit of every later item. */
const ITEM_NAMES = ["Sid", "sid", "name", "key", "deviceName", "device_name", "range_name", "resource_type"];

export const isSame: (a: unknown, b: unknown) => boolean = isDeepStrictEqual;

/** The smallest parts in which two values differ. */
export function differences(before: unknown, after: unknown, split: Splitter = byItemName): Difference[] {
  return walk({ steps: [], before, after }, split);
}

/** Every comparison of two trees is this walk, with a `split` of its own. */
export function walk<Value>(pair: Difference<Value>, split: Splitter<Value>): Difference<Value>[] {
  return split(pair)?.flatMap((part) => walk(part, split)) ?? [pair];
}

/** The parts of two maps by key, or of two lists of one length by position. Other values have none to pair. */
export function byPosition({ steps, before, after }: Difference): Difference[] | undefined {
  const isAligned = Array.isArray(before) && Array.isArray(after) && before.length === after.length;
  const keys = isAligned ? [...before.keys()] : isMap(before) && isMap(after) ? keysOf(before, after) : undefined;
  return keys?.map((key) => ({ steps: [...steps, key], before: valueAt(before, [key]), after: valueAt(after, [key]) }));
}

/** Compares lists of plain values whole, and lists of maps by their items' names. */
function byItemName(pair: Difference): Difference[] | undefined {
  const { steps, before, after } = pair;
  if (isSame(before, after)) return [];
  if (!isListOfMaps(before) || !isListOfMaps(after)) return isMap(before) ? byPosition(pair) : undefined;
  const items = pairItems(before, after).filter(([, old, fresh]) => !isSame(old, fresh));
  return unlessEmpty(items.map(([step, old, fresh]) => ({ steps: [...steps, step], before: old, after: fresh })));
}

function pairItems(before: AnyMap[], after: AnyMap[]): (readonly [PathSegment, unknown, unknown])[] {
  const key = ITEM_NAMES.find((name) => isNamedBy(before, name) && isNamedBy(after, name));
  if (key !== undefined) {
    const byName = (list: AnyMap[]): AnyMap => Object.fromEntries(list.map((item) => [item[key], item]));
    const [old, fresh] = [byName(before), byName(after)];
    return keysOf(old, fresh).map((item) => [{ item }, valueAt(old, [item]), valueAt(fresh, [item])]);
  }
  const [removed, added] = [unmatched(before, after), unmatched(after, before)];
  return [
    ...added.map(([place, item], index) => [place, removed[index]?.[1], item] as const),
    ...removed.slice(added.length).map(([place, item]) => [place, item, undefined] as const),
  ];
}

/** The items that another list lacks, with their indexes. */
function unmatched(items: readonly AnyMap[], others: readonly AnyMap[]): [number, AnyMap][] {
  const inOrder = (_: string, value: unknown): unknown =>
    isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  const known = new Set(others.map((item) => JSON.stringify(item, inOrder)));
  return [...items.entries()].filter(([, item]) => !known.has(JSON.stringify(item, inOrder)));
}

function isListOfMaps(value: unknown): value is AnyMap[] {
  return Array.isArray(value) && value.every(isMap);
}

function isNamedBy(list: AnyMap[], key: string): boolean {
  return (
    list.every((item) => typeof item[key] === "string") && new Set(list.map((item) => item[key])).size === list.length
  );
}

export function keysOf(...maps: readonly object[]): string[] {
  return [...new Set(maps.flatMap((map) => Object.keys(map)))];
}

export function formatSteps(steps: readonly PathSegment[]): string {
  return steps
    .map((step) => (typeof step === "object" ? `[${step.item}]` : formatPath(["_", step]).slice(1)))
    .join("")
    .replace(/^\./, "");
}

/** A path's keys alone, as `node_config.taint.key`. */
export function fieldOf(steps: readonly PathSegment[]): string {
  return steps.filter((step) => typeof step === "string").join(".");
}

export function isWithin(field: string, parent: string): boolean {
  return field === parent || field.startsWith(`${parent}.`);
}

/** Whether a difference changes a field: it lies inside the field, or adds or removes a block that holds it. */
export function touches({ steps, before, after }: Difference, field: string): boolean {
  if (isWithin(fieldOf(steps), field)) return true;
  const rest = keysBelow(steps, field);
  return rest !== undefined && !isSame(valuesAt(before, rest), valuesAt(after, rest));
}

/** Whether a difference leaves a field without any value. */
export function unsets({ steps, after }: Difference, field: string): boolean {
  const rest = keysBelow(steps, field);
  return rest !== undefined && valuesAt(after, rest).length === 0;
}

/** The keys that lead on from a path to a field, if it lies that way. */
function keysBelow(steps: readonly PathSegment[], field: string): string[] | undefined {
  const own = fieldOf(steps);
  if (own === "") return field.split(".");
  return isWithin(field, own) ? field.split(".").slice(own.split(".").length) : undefined;
}

/** The values at some keys, through any lists on the way. */
export function valuesAt(value: unknown, [key, ...rest]: readonly string[]): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, key === undefined ? [] : [key, ...rest]));
  if (value === undefined || value === null) return [];
  return key === undefined ? [value] : valuesAt(valueAt(value, [key]), rest);
}

/** A value with its lists sorted and its empty parts left out, for comparing as a set. */
export function asSets(value: unknown): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => JSON.stringify(asSets(item) ?? null)).sort();
    return items.length > 0 ? items.map((item): unknown => JSON.parse(item)) : undefined;
  }
  if (!isMap(value)) return value ?? undefined;
  const entries = Object.keys(value)
    .sort()
    .map((key) => [key, asSets(value[key])])
    .filter(([, item]) => item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function isReordered({ before, after }: Difference): boolean {
  return isSame(asSets(before), asSets(after));
}

export function mapAt(value: unknown, ...path: string[]): AnyMap {
  const found = valueAt(value, path);
  return isMap(found) ? found : {};
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  return [valueAt(value, path) ?? []].flat();
}
