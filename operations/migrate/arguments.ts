// A state's attributes as the arguments that would give them.
import { listAt, mapAt } from "../../constructs/core/differences";
import { isMap, type AnyMap } from "../../constructs/core/maps";
import { argumentTable, type Block, type Shape } from "../../constructs/terraform/arguments";
import { migratedType } from "./draft";

export function shapeOf(type: string): Block | undefined {
  return migratedType(type).block?.arguments ?? argumentTable().types[type];
}

/** The binding's name and shape for one of Terraform's arguments. An attribute that cannot be set has none. */
export function argumentOf(block: Block, attribute: string): [name: string, shape: Shape] | undefined {
  const spellings = ["", "attribute"].map((suffix) => attribute.replaceAll("_", "") + suffix);
  return Object.entries(block).find(([name]) => spellings.includes(name.toLowerCase()));
}

/** The arguments inside a block or a list of blocks. */
export function innerBlock(shape: Shape): Block | undefined {
  if (typeof shape === "string") return undefined;
  return Array.isArray(shape) ? (shape[0] as Block) : (shape as Block);
}

/** To a provider, these are the same as an argument that is left out. */
export function isZero(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length === 0 : !value;
}

/** A state's value as `transform` takes it. A false is kept, since it may differ from the default. */
export function asSetting(shape: Shape, value: unknown): unknown {
  const block = innerBlock(shape);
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
