import type { Path } from "./problem";
import { isResolvable } from "./tokens";

export type AnyMap = Record<string, unknown>;

/** Whether a value is a plain map, and not a list, a token or an instance of a class. */
export function isMap(value: unknown): value is AnyMap {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return (prototype === null || Object.getPrototypeOf(prototype) === null) && !isResolvable(value);
}

/** Merges as Helm merges values files: maps merge, anything else replaces, and a null stays for the chart to see. */
export function mergeValues(...layers: readonly (AnyMap | undefined)[]): AnyMap {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    if (value === undefined) continue;
    const earlier = merged.get(key);
    merged.set(key, isMap(earlier) && isMap(value) ? mergeValues(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

export function mapValues<From, To>(
  map: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group === undefined) groups.set(keyOf(item), [item]);
    else group.push(item);
  }
  return groups;
}

/** The value at a path, or `undefined`. */
export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as AnyMap)[step];
  }
  return value;
}

/** A copy with this value at a path, or with `undefined` none. The maps and lists on the way are copied, or made. */
export function withValue(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(valueAt(root, [key]), rest, value);
  if (Array.isArray(root) || (typeof key === "number" && !isMap(root)))
    return Object.assign(Array.isArray(root) ? root.slice() : [], { [key]: child });
  const copy = { ...(typeof root === "object" && root), [key]: child };
  if (child === undefined) Reflect.deleteProperty(copy, key);
  return copy;
}

/** A copy without the value at a path, and without the maps that this leaves empty. */
export function withoutValue(root: AnyMap, path: Path): AnyMap {
  if (valueAt(root, path) === undefined) return root;
  const parent = path.slice(0, -1);
  const isLast = parent.length > 0 && Object.keys(valueAt(root, parent) as AnyMap).length === 1;
  return isLast ? withoutValue(root, parent) : (withValue(root, path, undefined) as AnyMap);
}

/** `undefined` for an empty map or list, which keeps it out of the JSON. */
export function unlessEmpty<Value extends object>(value: Value | undefined): Value | undefined {
  return value !== undefined && Object.keys(value).length > 0 ? value : undefined;
}

/** Changes every key and string inside a value. */
export function mapText(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapText(item, change));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapText(item, change)]));
}

/** Changes every value that is neither a map nor a list. */
export function mapLeaves(value: unknown, change: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, change, [...path, index]));
  return isMap(value) ? mapValues(value, (item, key) => mapLeaves(item, change, [...path, key])) : change(value, path);
}

/** The maps at a dotted path in which `*` stands for any key. */
export function mapsAt(root: unknown, pattern: string): { path: string[]; map: AnyMap }[] {
  let found = isMap(root) ? [{ path: [] as string[], map: root }] : [];
  for (const step of pattern.split(".")) {
    found = found.flatMap(({ path, map }) =>
      (step === "*" ? Object.keys(map) : [step]).flatMap((key) => {
        const inner = map[key];
        return isMap(inner) ? [{ path: [...path, key], map: inner }] : [];
      }),
    );
  }
  return found;
}

/** A function that does its work when it is first called, and then keeps the result. */
export function once<Result extends object>(work: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= work());
}

/** The value under a key, which is made and kept if there is none. */
export function getOrInsert<Key, Value>(
  cache: { has(key: Key): boolean; get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as Value;
}

/** `undefined` for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy without the keys that have no value, which Kubernetes treats as absent. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

/** All that a graph leads to from some nodes, and those. */
export function closure<Node>(starts: Iterable<Node>, next: (node: Node) => Iterable<Node>): Set<Node> {
  const found = new Set(starts);
  // A set's iterator also visits what is added meanwhile.
  for (const node of found) for (const other of next(node)) found.add(other);
  return found;
}
