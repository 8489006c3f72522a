import { isMap, listAt, mapAt, mapValues, mergeValues, type AnyMap } from "../../core";

/** A resource, data source or module, as it is written. */
export interface Block {
  readonly address: string;
  readonly mode: "resource" | "data" | "module";
  readonly type: string;
  readonly config: AnyMap;
}

/** One stack's Terraform JSON, by address. */
export interface Configuration {
  readonly json: AnyMap;
  readonly blocks: ReadonlyMap<string, Block>;
  /** Names that stand for a value: locals, and the outputs of modules that are known. */
  readonly aliases: ReadonlyMap<string, unknown>;
  /** Providers' settings, by `aws` or `aws.alias`. */
  readonly providers: ReadonlyMap<string, AnyMap>;
}

/** What a module makes of its inputs: its resources, under the addresses that a plan shows, and its outputs. */
export interface Expansion {
  readonly blocks: readonly Block[];
  readonly outputs: AnyMap;
}

/** Knows one Terraform module. For any other it gives `undefined`. */
export type ModuleModel = (module: Block) => Expansion | undefined;

/** The key, in the `//` of a stack, of the blocks that Terraform reads from the user's .tf files beside it. */
export const CARRIED_NOTE = "carried";

/** A stack's JSON with all that Terraform reads. */
export function withCarried(json: AnyMap): AnyMap {
  return mergeValues(json, mapAt(json, "//", CARRIED_NOTE));
}

export function configurationOf(written: AnyMap = {}, modules: readonly ModuleModel[] = []): Configuration {
  const json = withCarried(written);
  const blocks: Block[] = [];
  const aliases = new Map(Object.entries(mapAt(json, "locals")).map(([name, value]) => [`local.${name}`, value]));
  for (const mode of ["resource", "data"] as const) {
    for (const type of Object.keys(mapAt(json, mode))) {
      for (const [name, config] of entriesOf(mapAt(json, mode, type))) {
        blocks.push({ address: `${mode === "data" ? "data." : ""}${type}.${name}`, mode, type, config });
      }
    }
  }
  for (const [name, config] of entriesOf(mapAt(json, "module"))) {
    const module: Block = { address: `module.${name}`, mode: "module", type: "module", config };
    const expanded = modules.map((model) => model(module)).find(Boolean) ?? { blocks: [module], outputs: {} };
    blocks.push(...expanded.blocks);
    for (const [output, value] of Object.entries(expanded.outputs)) aliases.set(`${module.address}.${output}`, value);
  }
  const providers = Object.keys(mapAt(json, "provider")).flatMap((name) =>
    listAt(json, "provider", name)
      .filter(isMap)
      .map((config) => [config.alias ? `${name}.${String(config.alias)}` : name, config] as const),
  );
  return {
    json,
    aliases,
    blocks: new Map(blocks.map((block) => [block.address, block])),
    providers: new Map(providers),
  };
}

/** The blocks in a map, without the `//` in which CDKTF notes where each came from. */
export function entriesOf(blocks: AnyMap): [string, AnyMap][] {
  return Object.entries(
    mapValues(blocks, (block) => {
      const { "//": _note, ...config } = isMap(block) ? block : {};
      return config;
    }),
  );
}

export function providerOf({ type, config }: Block): string {
  return typeof config.provider === "string" ? config.provider : (type.split("_")[0] ?? type);
}

/** What `ignore_changes` lists, as keys alone: `scaling_config.desired_size`. */
export function ignoredFields({ config }: Block): string[] {
  return listAt(config, "lifecycle", "ignore_changes").map((path) =>
    String(path)
      .replace(/\[\d+\]/g, "")
      .replace(/\["(.*?)"\]/g, ".$1"),
  );
}

/** Where an address of the old configuration is now, after the new one's `moved` blocks. */
export function movedTo(address: string, { json }: Configuration): string {
  const moves = listAt(json, "moved").filter(isMap);
  // One pass for each block follows a chain in any order, and ends on a circular one.
  return moves.reduce((current) => {
    const move = moves.find(({ from }) => current === from || current.startsWith(`${String(from)}.`));
    return move ? String(move.to) + current.slice(String(move.from).length) : current;
  }, address);
}

/** Whether a `removed` block makes Terraform forget a resource and leave it running. */
export function isForgotten(address: string, { json }: Configuration): boolean {
  return listAt(json, "removed")
    .filter(isMap)
    .some((block) => `${address}.`.startsWith(`${String(block.from)}.`) && mapAt(block, "lifecycle").destroy === false);
}

/** The `input` of a `PlanGuard`. */
export const PLAN_GUARD = "keelson-plan-guard";

export function isPlanGuard({ type, config }: Block): boolean {
  return type === "terraform_data" && config.input === PLAN_GUARD;
}

/** The key, in the `//` of a retired cluster's stack, of that cluster's name. */
export const RETIRED_NOTE = "retiredCluster";

/** An import over a set, to one address, may import nothing. */
export function isImported(address: string, { json }: Configuration): boolean {
  return listAt(json, "import").some((block) => isMap(block) && block.to === address && !block.for_each);
}
