import { isMap, isToken, mergeValues, unknownKey, wrongType, type AnyMap, type Path, type Problem } from "../core";

type DeepPartial<Config> = {
  readonly [Key in keyof Config]?: NonNullable<Config[Key]> extends readonly unknown[]
    ? Config[Key]
    : DeepPartial<Config[Key]>;
};

/**
 * Changes one underlying resource's configuration: either settings to merge in (maps merge, lists replace), or a
 * function that returns the configuration to use. `key` tells apart resources that one construct makes several of.
 * What you give is plain CDKTF: `${…}` in it is a Terraform expression.
 */
export type Transform<Config> = DeepPartial<Config> | ((config: Config, key: string) => Config);

/** A construct's escape hatch, with one optional entry for each kind of resource that it makes. */
export type Transforms<Configs> = { readonly [Part in keyof Configs]?: Transform<Configs[Part]> };

export function applyTransform<Config>(config: Config, key: string, transform?: Transform<Config>): Config {
  if (transform === undefined) return config;
  if (typeof transform === "function") return transform(config, key);
  return mergeValues(config as AnyMap, transform as AnyMap) as Config;
}

// What the provider bindings accept, without loading them. `npm run generate` writes arguments.json from their types.

/** A value's type, a block's arguments, or a list of blocks. */
export type Shape = "string" | "number" | "boolean" | "array" | "object" | "any" | BlockSchema | readonly [BlockSchema];
export interface BlockSchema {
  readonly [argument: string]: Shape;
}

export interface ArgumentTable {
  /** By the name of a construct's props: the Terraform type behind each entry of its `transform`. */
  readonly parts: Readonly<Record<string, Readonly<Record<string, string>>>>;
  /** By Terraform type, such as `aws_vpc`, `data.aws_region`, `provider.aws` or `module`. */
  readonly types: Readonly<Record<string, BlockSchema>>;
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

function isList(shape: Shape): shape is readonly [BlockSchema] {
  return Array.isArray(shape);
}
