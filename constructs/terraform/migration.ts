// What `keelson migrate` knows of a feature. Each has a `migration.ts`, listed in constructs/migration.ts.
import { freeName, isMap, isSame, listAt, mapAt, mapLeaves, mapText, valuesAt, type AnyMap, type Path } from "../core";
import type { Block } from "./read/configuration";
import type { StackReader } from "./read/stack";

/** One instance of a resource or data source in a Terraform state. */
export interface StateResource {
  /** The name of its state, among several. */
  readonly state: string;
  readonly address: string;
  /** The address of its module, or "" in the root. */
  readonly module: string;
  /** A data source's starts with `data.`. */
  readonly type: string;
  readonly name: string;
  readonly key?: string | number;
  /** Its attributes. A secret is an `unknown` text, which becomes a sensitive variable wherever a feature puts it. */
  readonly values: AnyMap;
  /** The resources that it comes after, without instance keys. */
  readonly dependencies: readonly string[];
  /** The provider's configuration, as the state names it. */
  readonly provider: string;
  readonly isTainted: boolean;
}

/** Attributes are written as keys alone, such as `node_config.taint`. */
export interface MigratedType {
  /** The attributes that tell which object of the state a synthesized resource is. */
  readonly identity?: readonly string[];
  /** Those of them that its block does not state as arguments. */
  readonly implied?: (block: Block, stack: StackReader) => AnyMap;
  /** The part of each that stays, where Terraform generates the rest. */
  readonly lasting?: (value: string) => string;
  /** Its ID in an `import` block. A type without one is taken over in another way. */
  readonly importId?: (values: AnyMap) => string;
  /** The optional attributes that the provider resets when they are left out, besides those of `replacedBy`. */
  readonly cleared?: readonly string[];
  /** What the provider resets them to, where that is not empty. */
  readonly defaults?: AnyMap;
  /** The attributes that Keelson may change in place. All others get the state's value, if need be through `transform`. */
  readonly rewrites?: readonly string[];
  /** The blocks that Keelson writes even when they are off. Where the cloud reports none, the first apply sends one. */
  readonly stated?: readonly string[];
  /** The attributes that only steer Terraform, and that no cloud knows. */
  readonly local?: readonly string[];
  /** The attributes where users put any text, and so perhaps a secret that has no mark. */
  readonly freeValues?: readonly string[];
  /**
   * Parses the document that its attributes hold, and says which parts of it the `sensitive` attributes gave. Only this
   * sees the secrets. Features find the result in the attribute `document`.
   */
  readonly open?: (values: AnyMap, sensitive: readonly Path[]) => { document?: unknown; sensitive?: readonly Path[] };
}

/** The settings of one cluster of the fleet file, as the features fill them in. */
export interface Draft {
  readonly cluster: StateResource;
  readonly name: string;
  readonly settings: AnyMap;
  /** By type, what the data sources of its stacks will read. */
  readonly lookups: Record<string, AnyMap>;
  /** The objects of the cluster that the stacks will take over, as the old configuration applied them. */
  readonly objects: { readonly resource: StateResource; readonly body: AnyMap }[];
  /** What has been taken for this cluster. */
  readonly taken: readonly StateResource[];
  /** The instances of a type whose attributes have these values, also those that are taken or left. */
  find(type: string, where?: AnyMap): StateResource[];
  /** The instances of a Helm or Kubernetes type that are on this cluster. */
  onCluster(type: string): StateResource[];
  /**
   * Claims a resource, unless it is taken or was left behind. An error in the settings at `path` leaves it behind.
   * If no synthesized resource turns out to be it, it goes to a .tf file.
   */
  take(resource: StateResource, path?: Path): boolean;
  /** Compares a taken resource as if the state had these values. */
  amend(resource: StateResource, values: AnyMap): void;
  /** Says why no key describes a resource. It goes to a .tf file if it can. */
  leave(resource: StateResource, why: string): void;
  /** Has the old configuration let go of a resource that nothing takes over. Its object stays as it is. */
  forget(resource: StateResource): void;
  /** Records which resource the settings at a path come from. */
  explain(path: Path, resource: StateResource): void;
  originOf(path: Path): StateResource;
  /** Something that the user must know or do before the first apply. */
  note(text: string): void;
}

/** Checks a draft as it stands. Gives what its cluster would have installed, or why it is refused. */
export type Check = () => readonly object[] | string;

export interface Migration {
  readonly types?: Readonly<Record<string, MigratedType>>;
  /** By the type of a cluster's resource or data source, what fills in its settings. */
  readonly clusters?: Readonly<Record<string, (draft: Draft) => void>>;
  /** Adds what is on a cluster of any kind. */
  readonly contents?: (draft: Draft) => void;
  /** Runs when all features have taken what they want. */
  readonly finish?: (draft: Draft) => void;
  /** Runs once the draft passes `check`, to try better keys for the same things. */
  readonly refine?: (draft: Draft, check: Check) => void;
  /** Rules about a first apply that do not hold for a cluster that runs, each with the reason for its waiver, or the settings that answer it. */
  readonly waivable?: Readonly<Record<string, string | AnyMap>>;
}

/** A block that occurs once, which a state holds as a list of one. */
export function blockAt(values: unknown, ...path: string[]): AnyMap {
  return path.reduce<AnyMap>((block, key) => mapAt(listAt(block, key)[0]), mapAt(values));
}

/** The text at a dotted path, or `undefined` where there is none. */
export function textAt(values: unknown, field: string): string | undefined {
  const [value] = valuesAt(values, field.split("."));
  return value === undefined || value === "" ? undefined : String(value);
}

export function textsAt(values: unknown, field: string): string[] {
  return valuesAt(values, field.split(".")).map(String);
}

export type Leaf = string | number;

/** Changes each number, and each text that is not empty, inside a value. */
export function mapScalars(value: unknown, change: (leaf: Leaf, path: Path) => unknown): unknown {
  return mapLeaves(value, (leaf, path) =>
    typeof leaf === "number" || (typeof leaf === "string" && leaf !== "") ? change(leaf, path) : leaf,
  );
}

export function leavesOf(value: unknown): [Path, Leaf][] {
  const leaves: [Path, Leaf][] = [];
  mapScalars(value, (leaf, path) => leaves.push([path, leaf]));
  return leaves;
}

/** Whether a mark lies on a path, above it or below it. */
export function isMarked(sensitive: readonly Path[], ...path: Path): boolean {
  return sensitive.some((mark) => mark.every((step, index) => index >= path.length || step === path[index]));
}

/** An import ID made of attributes. */
export function joined(separator: string, ...fields: string[]): (values: AnyMap) => string {
  return (values) => fields.map((field) => textAt(values, field)).join(separator);
}

/** Settings without those that are empty, or that say what `defaults` do. */
export function withoutDefaults(settings: AnyMap, defaults: AnyMap = {}): AnyMap {
  const isEmpty = (value: unknown): boolean =>
    value === undefined ||
    value === null ||
    ((isMap(value) || Array.isArray(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(
    Object.entries(settings).filter(([key, value]) =>
      key in defaults ? value !== undefined && value !== null && !isSame(value, defaults[key]) : !isEmpty(value),
    ),
  );
}

/** A key for a map of the fleet file, made of `wanted`, that the map does not have yet. */
export function freeKey(map: object, wanted: string): string {
  const stem = wanted.replace(/[^A-Za-z0-9-]+/g, "-").replace(/^-+|-+$/g, "") || "entry";
  return freeName(stem, (key) => Object.hasOwn(map, key));
}

/** The value that occurs most often. Of several, the first. */
export function commonest<Value>(values: readonly Value[]): Value | undefined {
  const times = (value: Value): number => values.filter((other) => isSame(other, value)).length;
  return values.toSorted((a, b) => times(b) - times(a))[0];
}

/** A node group's or pool's taints, from a cloud's `NO_SCHEDULE` to Kubernetes' `NoSchedule`. */
export function taintsAt(values: AnyMap): AnyMap[] {
  return listAt(values, "taint").map((taint) => {
    const words = String(textAt(taint, "effect")).toLowerCase();
    const effect = words.replace(/(?:^|_)(\w)/g, (_, letter: string) => letter.toUpperCase());
    return withoutDefaults({ key: textAt(taint, "key"), value: textAt(taint, "value"), effect });
  });
}

/** A value for `transform` or HCL, where `${` would start an expression. */
export function asCode<Value>(value: Value): Value {
  return mapText(value, (text) => text.replace(/([$%])\{/g, "$1$1{")) as Value;
}

/** Whether a controller may find resources by a tag. */
export function isSelector(tag: string): boolean {
  return tag.includes("/");
}

/** Whether a tag is one of those that the published modules add by themselves. It is not worth a line of the fleet file. */
export function isModulesTag({ module }: StateResource, tag: string): boolean {
  return module !== "" && /^(Name|ClusterName|terraform-aws-modules)$/.test(tag);
}
