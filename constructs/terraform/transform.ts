import {
  constraintAdmits,
  getOrInsert,
  isMap,
  isToken,
  mapValues,
  mergeValues,
  unknownKey,
  wrongType,
  type AnyMap,
  type Path,
  type Problem,
} from "../core";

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

/**
 * How a block of the current provider differs from the binding's, in Terraform's spelling: the shape of a new argument,
 * the changes within an old block, or null under the binding's name for what has gone.
 */
export interface Changes {
  readonly [argument: string]: Shape | Changes | null;
}

interface ProviderChanges {
  readonly binding: string;
  readonly current: string;
  readonly types: Readonly<Record<string, Changes>>;
}

/** Such as `aws` for `aws_vpc`, `data.aws_region` and `provider.aws`. */
export function providerOfType(type: string): string {
  return type.replace(/^\w+\.|_.*/g, "");
}

/** `scripts/provider-arguments.ts` writes the table from the real providers' schemas. */
function changesIn(type: string): ProviderChanges | undefined {
  return (require("./current-arguments.json") as Record<string, ProviderChanges>)[providerOfType(type)];
}

const inUse = new Map<string, BlockSchema>();

/**
 * The arguments of a type in the newest provider that a constraint admits. Between the binding's version and the
 * current one, those of both pass.
 */
export function argumentsInUse(type: string, constraint?: string): BlockSchema | undefined {
  const bound = argumentTable().types[type];
  const provider = changesIn(type);
  const changes = provider?.types[type];
  if (!bound || !provider || !changes) return bound;
  const admits = (range: string): boolean => constraint === undefined || constraintAdmits(constraint, range);
  return getOrInsert(inUse, `${type} ${constraint}`, () =>
    admits(`>${provider.binding}`) ? changed(bound, changes, admits(`>=${provider.current}`)) : bound,
  );
}

function changed(bound: BlockSchema, changes: Changes, removes: boolean): BlockSchema {
  const entries = Object.entries(changes).map(([name, change]): [string, Shape | undefined] => {
    const old = bound[camelCase(name)];
    if (change === null) return [name, removes ? undefined : old];
    const inner = changed(blockIn(old) ?? {}, blockIn(change as Shape) ?? {}, removes);
    return [camelCase(name), typeof change === "string" ? change : Array.isArray(old ?? change) ? [inner] : inner];
  });
  const all = Object.entries({ ...bound, ...Object.fromEntries(entries) });
  return Object.fromEntries(all.filter(([, shape]) => shape !== undefined)) as BlockSchema;
}

/** What a binding would drop of a configuration and the current provider takes, as overrides in Terraform's spelling. */
export function newerArguments(type: string, config: AnyMap): [path: string, value: unknown][] {
  const changes = changesIn(type)?.types[type];
  return changes ? newerIn(config, changes, argumentTable().types[type], "") : [];
}

function newerIn(value: unknown, changes: Changes, bound: Shape | undefined, at: string): [string, unknown][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => newerIn(item, changes, bound, `${at}${index}.`));
  return Object.entries(changes).flatMap(([name, change]): [string, unknown][] => {
    const item = isMap(value) ? value[camelCase(name)] : undefined;
    if (item === undefined || item === null || change === null) return [];
    const old = blockIn(bound)?.[camelCase(name)];
    if (old === undefined) return [[at + name, spelled(item, change as Shape)]];
    return newerIn(item, change as Changes, old, `${at}${name}.`);
  });
}

function spelled(value: unknown, shape: Shape): unknown {
  const block = blockIn(shape);
  if (block && Array.isArray(value)) return value.map((item) => spelled(item, block));
  return block && isMap(value) && !isToken(value)
    ? mapValues(block, (one, name) => spelled(value[camelCase(name)], one))
    : value;
}

/** As the bindings spell a name: `enable_k8s_beta_apis` is `enableK8SBetaApis`. */
export function camelCase(name: string): string {
  return name
    .replace(/_(.)/g, (_, first: string) => first.toUpperCase())
    .replace(/\d[a-z]/g, (pair) => pair.toUpperCase());
}

/** The arguments of a block, or of each block of a list. */
export function blockIn(shape: Shape | undefined): BlockSchema | undefined {
  return typeof shape !== "object" ? undefined : isList(shape) ? shape[0] : shape;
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
