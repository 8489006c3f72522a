// A state's attributes as the arguments that would give them, and where a synthesized resource's arguments differ.
import {
  asSets,
  byPosition,
  differences,
  fieldOf,
  isSame,
  isWithin,
  listAt,
  mapAt,
  type Difference,
  type Splitter,
} from "../../constructs/core/differences";
import { isMap, mapValues, parseJson, withValue, type AnyMap } from "../../constructs/core/maps";
import { isInForce } from "../../constructs/terraform/hazards";
import { asCode } from "../../constructs/terraform/migration";
import { ignoredFields, type Block } from "../../constructs/terraform/read/configuration";
import type { StackReader } from "../../constructs/terraform/read/stack";
import {
  argumentsInUse,
  blockIn,
  type BlockSchema as Arguments,
  type Shape,
} from "../../constructs/terraform/transform";
import { resourceType } from "../diff/known-types";
import { migratedType } from "./state";

/** The binding's name and shape for one of Terraform's arguments. An attribute that cannot be set has none. */
export function argumentOf(block: Arguments, attribute: string): [name: string, shape: Shape] | undefined {
  const spellings = ["", "attribute"].map((suffix) => attribute.replaceAll("_", "") + suffix);
  return Object.entries(block).find(([name]) => spellings.includes(name.toLowerCase()));
}

/** To a provider, these are the same as an argument that is left out. */
export function isZero(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length === 0 : !value;
}

/** A state's value as `transform` takes it. A false is kept, since it may differ from the default. */
function asSetting(shape: Shape, value: unknown): unknown {
  const block = blockIn(shape);
  if (block === undefined) return value;
  const items = listAt(value).map((item): AnyMap => {
    const settings = Object.entries(mapAt(item)).flatMap(([attribute, inner]) => {
      const [name, innerShape] = argumentOf(block, attribute) ?? [];
      return name && innerShape && (inner === false || !isZero(inner)) ? [[name, asSetting(innerShape, inner)]] : [];
    });
    return Object.fromEntries(settings) as AnyMap;
  });
  return isMap(shape) ? items[0] : items;
}

export interface Mismatch {
  /** As `vpc_config.subnet_ids`. */
  readonly field: string;
  /** What the first apply would do about it. */
  readonly effect: "update" | "replace" | "rolls-nodes";
  /** The `transform` settings that keep the object as it is, unless Keelson means to change it. */
  readonly setting?: AnyMap;
}

export function mismatches(block: Block, stack: StackReader, values: AnyMap): Mismatch[] {
  const { cleared = [], defaults = {}, rewrites = [], stated = [], local = [] } = migratedType(block.type);
  const { replacedBy = [], inPlace = {}, judge, kept } = resourceType(block.type);
  const config = stack.attributes(block);
  // A setting that no key took over would stop the first plan.
  const inForce = (kept?.(config) ?? []).filter((one) => isInForce(values, one)).map(({ attribute }) => attribute);
  // Of a module's resources only the inputs are known, so what they lack says little.
  const reset = [
    ...(isInModule(block) ? [] : cleared),
    ...inForce,
    ...replacedBy.filter((field) => !field.endsWith("?")),
  ];
  const skipped = [...local, ...ignoredFields(block), "timeouts", "id"];

  const wanted = ({ steps, after }: Difference): unknown => after ?? defaults[fieldOf(steps)];
  const isSentAsOff = ({ steps, before, after }: Difference): boolean =>
    isZero(before) && ![undefined, before].includes(after) && stated.some((one) => isWithin(fieldOf(steps), one));
  const split: Splitter = (pair) => {
    const [{ steps, before }, after, field] = [pair, wanted(pair), fieldOf(pair.steps)];
    if (steps.length === 0) return byPosition(pair);
    const [, shape] = argumentsAlong(block.type, steps).at(-1) ?? [];
    if (shape === undefined || skipped.some((one) => isWithin(field, one))) return [];
    if (isSentAsOff(pair)) return undefined;
    const isReset = reset.some((one) => isWithin(field, one));
    if (after === undefined && !isReset && !reset.some((one) => isWithin(one, field))) return [];
    if (isMap(shape) && !isZero(before) && (after !== undefined || !isReset))
      return byPosition({ steps, before: mapAt(listAt(before)[0]), after: mapAt(listAt(after)[0]) });
    return isSame(meaningOf(shape, before), meaningOf(shape, after)) ? [] : undefined;
  };

  // A module writes its own documents, which its inputs do not show.
  const unseen = isInModule(block) ? rewrites.filter((field) => config[field] === undefined) : [];
  const seen = differences(values, config, split).map((found): Mismatch => {
    const [difference, field] = [{ ...found, after: wanted(found) }, fieldOf(found.steps)];
    const along = argumentsAlong(block.type, found.steps).filter((one) => one !== undefined);
    const value = settingFor(along.at(-1)?.[1] ?? "any", difference.before, difference.after);
    const setting = withValue(
      {},
      along.map(([name]) => name),
      value,
    ) as AnyMap;
    const replaces = replacedBy
      .map((one) => one.replace("?", ""))
      .some((one) => (isWithin(field, one) || isWithin(one, field)) && !inPlace[one]?.(difference));
    const verdict = judge?.({ block, before: values, after: config, difference, stack, earlier: stack });
    const isRewritten = isInModule(block) || isSentAsOff(found) || rewrites.some((one) => isWithin(field, one));
    const isRewrite = isRewritten && !isInModule(block);
    return {
      field,
      effect: replaces && !isRewrite ? "replace" : verdict?.effect === "rolls-nodes" ? "rolls-nodes" : "update",
      setting: isRewritten ? undefined : setting,
    };
  });
  return [...seen, ...unseen.map((field): Mismatch => ({ field, effect: "update" }))];
}

/** The argument for each attribute on the way to a nested one. */
function argumentsAlong(type: string, steps: Difference["steps"]): ReturnType<typeof argumentOf>[] {
  let block = argumentsInUse(type);
  return steps.map((attribute) => {
    const argument = block && argumentOf(block, String(attribute));
    block = argument && blockIn(argument[1]);
    return argument;
  });
}

function isInModule({ address }: Block): boolean {
  return address.startsWith("module.");
}

/** Maps merge in `transform`, so what the state lacks is removed with a null. */
function settingFor(shape: Shape, before: unknown, after: unknown): unknown {
  if (before === false) return before;
  if (isZero(before) && !(shape === "object" && isMap(after))) return null;
  // A document is compared parsed, and given as text.
  if (shape === "string" && isMap(before)) return asCode(JSON.stringify(before));
  if (shape !== "object") return asCode(asSetting(shape, before));
  const differing = Object.entries(mapAt(before)).filter(([key, value]) => mapAt(after)[key] !== value);
  const surplus = Object.keys(mapAt(after)).filter((key) => !(key in mapAt(before)));
  return asCode(Object.fromEntries([...differing, ...surplus.map((key) => [key, null])]));
}

/** A value in a form that is the same for all spellings that a provider takes for the same. */
export function meaningOf(shape: Shape, value: unknown): unknown {
  const block = blockIn(shape);
  if (block !== undefined) {
    const items = listAt(value).map((item) =>
      mapValues(mapAt(item), (inner, attribute) => {
        const [, innerShape] = argumentOf(block, attribute) ?? [];
        return innerShape && meaningOf(innerShape, inner);
      }),
    );
    return asSets(items.map(asSets).filter((item) => item !== undefined));
  }
  if (shape !== "string") return isZero(value) ? undefined : asSets(value);
  if (typeof value === "string" && value.startsWith("{")) return asDocument(parseJson(value) ?? value);
  return isZero(value) ? undefined : typeof value === "object" ? asDocument(value) : String(value);
}

/** In a policy, a list of one is the same as its item. */
function asDocument(value: unknown): unknown {
  if (Array.isArray(value)) return value.length === 1 ? asDocument(value[0]) : asSets(value.map(asDocument));
  return isMap(value) ? asSets(mapValues(value, asDocument)) : value;
}
