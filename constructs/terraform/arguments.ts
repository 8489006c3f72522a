// What the provider bindings accept, without loading them. `npm run generate` writes arguments.json from their types.
import { isMap } from "../core/maps";
import { unknownKey, wrongType } from "../core/parse";
import type { Path } from "../core/path";
import type { Problem } from "../core/problem";
import { isToken } from "../core/tokens";

/** A value's type, a block's arguments, or a list of blocks. */
export type Shape = "string" | "number" | "boolean" | "array" | "object" | "any" | Block | readonly [Block];
export interface Block {
  readonly [argument: string]: Shape;
}

export interface ArgumentTable {
  /** By the name of a construct's props: the Terraform type behind each entry of its `transform`. */
  readonly parts: Readonly<Record<string, Readonly<Record<string, string>>>>;
  /** By Terraform type, such as `aws_vpc`, `data.aws_region`, `provider.aws` or `module`. */
  readonly types: Readonly<Record<string, Block>>;
}

export function argumentTable(): ArgumentTable {
  return require("./arguments.json") as ArgumentTable;
}

/** Finds the keys that a binding would drop without a word, and the values that it cannot take. */
export function checkArguments(shape: Shape, value: unknown, path: Path): Problem[] {
  if (value === undefined || value === null || shape === "any") return [];
  if (typeof shape === "string") {
    const isExpression = isToken(value) || (typeof value === "string" && value.includes("${"));
    return isExpression || shape === (Array.isArray(value) ? "array" : typeof value)
      ? []
      : [wrongType(value, path, [shape])];
  }
  if (isList(shape)) {
    if (!Array.isArray(value)) return [wrongType(value, path, ["array"])];
    return value.flatMap((item, index) => checkArguments(shape[0], item, [...path, index]));
  }
  if (!isMap(value) || isToken(value)) return [wrongType(value, path, ["object"])];
  return Object.entries(value).flatMap(([key, item]) =>
    Object.hasOwn(shape, key)
      ? checkArguments(shape[key] ?? "any", item, [...path, key])
      : item === undefined
        ? []
        : [unknownKey(key, path, Object.keys(shape))],
  );
}

function isList(shape: Shape): shape is readonly [Block] {
  return Array.isArray(shape);
}
