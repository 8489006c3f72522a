// Questions that the `fails` and `risk` of many types ask of an edit.
import { anyCidr, isMap, rangeHolding, some, touches, valuesAt, type Difference } from "../core";
import type { KeptSetting } from "./resource-type";

/** An edit of a resource, or of a Kubernetes object. */
type Edit = { readonly difference: Difference } & (
  | { readonly before: unknown; readonly after: unknown }
  | { readonly old: { readonly body: unknown }; readonly fresh: { readonly body: unknown } }
);

/** A field's values before and after an edit of a resource or an object. Both are empty if the edit leaves it alone. */
export function attributeValues(edit: Edit, field: string): [before: unknown[], after: unknown[]] {
  if (!touches(edit.difference, field)) return [[], []];
  const [before, after] = "fresh" in edit ? [edit.old.body, edit.fresh.body] : [edit.before, edit.after];
  return [valuesAt(before, field.split(".")), valuesAt(after, field.split("."))];
}

export function isNew({ difference }: Edit): boolean {
  return difference.steps.length === 0 && difference.before === undefined;
}

/** The values that a field gets. */
export function added(edit: Edit, field: string): string[] {
  const [before, after] = attributeValues(edit, field);
  return without(after, before);
}

/** The values that a field loses. `removed(edit, "encrypted").includes("true")` says that a switch is turned off. */
export function removed(edit: Edit, field: string): string[] {
  const [before, after] = attributeValues(edit, field);
  return without(before, after);
}

function without(values: readonly unknown[], others: readonly unknown[]): string[] {
  const known = new Set(others.map(String));
  return values.map(String).filter((value) => !known.has(value));
}

/** By how much a number grows. It is `NaN` where a side is missing or unknown. */
export function growthOf(edit: Edit, field: string): number {
  const [[before], [after]] = attributeValues(edit, field);
  return Number(after) - Number(before);
}

export function dropsToZero(edit: Edit, field: string): boolean {
  const [before, after] = attributeValues(edit, field);
  return before.length > 0 && before[0] !== 0 && after[0] === 0;
}

/** The first sentence whose field an edit turns off. */
export function turnedOff(edit: Edit, sentences: Readonly<Record<string, string>>): string | undefined {
  return Object.entries(sentences).find(([field]) => removed(edit, field).includes("true"))?.[1];
}

/** The ranges that an allow-list gains and did not cover before, as a list for a sentence. */
export function newRanges(edit: Edit, field: string): string | undefined {
  const isRange = (text: string): boolean => anyCidr.safeParse(text).success;
  const old = attributeValues(edit, field)[0].map(String).filter(isRange);
  const isCovered = (range: string): boolean =>
    isRange(range) ? rangeHolding(old, range) !== undefined : old.includes("0.0.0.0/0");
  const fresh = added(edit, field).filter((range) => !isCovered(range));
  return fresh.length > 0 ? some(fresh) : undefined;
}

/** How many minor versions of Kubernetes a field moves up. It is `NaN` where a side is missing or unknown. */
export function minorStepOf(edit: Edit, field: string): number {
  const [from = NaN, to = NaN] = attributeValues(edit, field).map(([version]) =>
    Number(/^v?1\.(\d+)/.exec(String(version))?.[1]),
  );
  return to - from;
}

/** The `deletionFails` of a type that has `deletion_protection`. */
export function deletionProtection({
  deletion_protection: isOn,
}: Readonly<Record<string, unknown>>): string | undefined {
  return isOn === true ? "Deletion protection is on. Turn it off, and apply that first." : undefined;
}

/** The values at a `KeptSetting`'s attribute, or at a path below it. */
export function keptValues(attributes: unknown, { attribute }: KeptSetting, below = ""): unknown[] {
  const [, list = "", index, rest = attribute] = /^(\w+)\.(\d+)\.(.*)$/.exec(attribute) ?? [];
  const holder = index === undefined ? attributes : valuesAt(attributes, [list])[Number(index)];
  return valuesAt(holder, `${rest}.${below}`.split(".").filter(Boolean));
}

/** Whether a resource with these attributes would fail `defaultCondition`. */
export function isInForce(attributes: unknown, setting: KeptSetting): boolean {
  const { only = {}, has = {}, lacks = {}, counts, prefix = "" } = setting;
  const texts = (path: string): string[] =>
    keptValues(attributes, setting, path)
      .map((value) => (isMap(value) ? JSON.stringify(value) : String(value)))
      .filter(Boolean);
  const own = texts("");
  return (
    own.length > 0 &&
    (Object.entries(only).some(([path, allowed]) => without(texts(path), [0, ...allowed]).length > 0) ||
      Object.entries(has).some(([path, needed]) => without(needed, texts(path)).length > 0) ||
      Object.entries(lacks).some(([path, extra]) => texts(path).some((text) => extra.includes(text))) ||
      counts?.includes(own.length) === false ||
      own.some((text) => !text.startsWith(prefix)))
  );
}

/** The postcondition, in Terraform's syntax, that holds while a setting has its default. */
export function defaultCondition({ attribute, only = {}, has = {}, lacks = {}, counts, prefix }: KeptSetting): string {
  const self = (path: string): string => {
    const keys = `${attribute}.${path}`.split(".").filter(Boolean).join("[*].");
    return `flatten([self.${keys.replace(/\[\*\]\.(\d+)\[\*\]/, "[$1]")}])`;
  };
  const isSubset = (part: string, whole: string): string => `length(setsubtract(${part}, ${whole})) == 0`;
  const list = (values: readonly unknown[]): string => JSON.stringify(values.map(String));
  const parts = [
    ...Object.entries(only).map(([path, allowed]) => isSubset(`compact(${self(path)})`, list([0, ...allowed]))),
    ...Object.entries(has).map(
      ([path, needed]) => `(length(${self("")}) == 0 || ${isSubset(list(needed), `compact(${self(path)})`)})`,
    ),
    ...Object.entries(lacks).map(
      ([path, extra]) => `length(setintersection(compact(${self(path)}), ${list(extra)})) == 0`,
    ),
    ...(counts === undefined ? [] : [`contains([${counts.join(", ")}], length(self.${attribute}))`]),
    ...(prefix === undefined ? [] : [`startswith(self.${attribute}, "${prefix}")`]),
  ];
  return `\${${parts.join(" && ")}}`;
}
