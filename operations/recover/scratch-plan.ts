// Plans run in a copy of the stack, on a copy of its state, so that the real one is written once or not at all.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { isMap, listAt, mapAt, mapsAt, valueAt, withValue, type AnyMap, type Path } from "../../constructs/core";
import { scratchFolders } from "../../stacks/output/transaction";
import { terraform } from "./backend";
import type { ProviderSettings } from "./finder";
import { StackState, type InstanceAddress, type Stack } from "./state";

/** One entry of a JSON plan's `resource_changes`. */
export interface PlannedChange extends InstanceAddress {
  readonly address: string;
  readonly mode: string;
  readonly deposed?: string;
  readonly action_reason?: string;
  readonly change: {
    readonly actions: string[];
    readonly before: AnyMap | null;
    /** It leaves out what is not known yet. */
    readonly after: AnyMap | null;
    readonly replace_paths?: Path[];
  };
}

export interface Plan {
  readonly changes: readonly PlannedChange[];
  /** The state as the cloud has it now, with the imports. */
  readonly refreshed: StackState;
  readonly providers: ProviderSettings;
}

/** By address, the IDs of the objects to import. */
export type Imports = ReadonlyMap<string, string>;

export interface VariableOptions {
  /** Terraform variables, each as `NAME=VALUE`. */
  readonly var?: readonly string[];
  /** Files of Terraform variables. */
  readonly varFile?: readonly string[];
}

const OURS = "keelson_recover";
const SCRATCH_PREFIX = ".keelson-recover-";

export class ScratchPlan {
  private readonly scratch: string;
  private readonly folder: string;
  private readonly variableFlags: string[];
  private readonly written: AnyMap;

  constructor(
    private readonly stack: Stack,
    variables: VariableOptions,
    private readonly signal?: AbortSignal,
  ) {
    // As deep as the stack's own folder, so that its relative paths still lead to the project.
    const out = resolve(stack.folder, "../..");
    const prefix = join(out, `${SCRATCH_PREFIX}${process.pid}-`);
    for (const { path, isAlive } of scratchFolders(out, SCRATCH_PREFIX)) {
      // Another call in this process may be using one.
      if (!isAlive && !path.startsWith(prefix)) rmSync(path, { recursive: true, force: true });
    }
    this.scratch = mkdtempSync(prefix);
    this.folder = join(this.scratch, stack.name);
    this.variableFlags = variableFlags(stack, variables);

    const isCopied = (path: string): boolean => !/^\.terraform$|\.tfstate(\.|$)/.test(basename(path));
    cpSync(stack.folder, this.folder, { recursive: true, filter: isCopied });
    mkdirSync(join(this.folder, ".terraform"));
    for (const name of ["providers", "modules"]) {
      const installed = resolve(stack.folder, process.env.TF_DATA_DIR ?? ".terraform", name);
      if (existsSync(installed)) symlinkSync(installed, join(this.folder, ".terraform", name), "junction");
    }
    this.written = JSON.parse(readFileSync(join(this.folder, "cdk.tf.json"), "utf8")) as AnyMap;
  }

  /** The copy holds the state's secrets, so this must be called however the work ends. */
  remove(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  async plan(state: StackState, imports: Imports): Promise<Plan> {
    const { encode } =
      require("../../constructs/terraform/text.construct") as typeof import("../../constructs/terraform/text.construct");
    this.writeStack(imports);
    const blocks = [...imports].map(([to, id]) => ({ to, id: encode(id) }));
    this.write(`${OURS}.tf.json`, JSON.stringify({ ...settingsOutput(this.stack.json), import: blocks }, null, 2));
    this.write("terraform.tfstate", state.nextVersion());

    const place = {
      cwd: this.folder,
      signal: this.signal,
      env: { TF_WORKSPACE: "default", TF_DATA_DIR: ".terraform" },
    };
    await terraform(["plan", "-no-color", "-out=plan", ...this.variableFlags], place);
    const json = JSON.parse(await terraform(["show", "-json", "plan"], place)) as {
      resource_changes?: PlannedChange[];
    };
    // Only an apply would write the imports, and all else with them. The saved plan has them as a state.
    const { tfstate } = unzipSync(readFileSync(join(this.folder, "plan")), {
      filter: ({ name }) => name === "tfstate",
    });
    return {
      changes: (json.resource_changes ?? []).filter(({ mode }) => mode === "managed"),
      refreshed: new StackState(tfstate && strFromU8(tfstate)),
      providers: valueAt(json, ["output_changes", OURS, "after"]) ?? {},
    };
  }

  private writeStack(imports: Imports): void {
    const { backend, cloud, ...settings } = mapAt(this.written, "terraform");
    // Terraform allows one import block for an address, even if that one imports nothing this time.
    const own = listAt(this.written, "import").filter((block) => !imports.has(String(mapAt(block).to)));
    // Terraform's errors quote a line, which must not be the whole stack.
    this.write("cdk.tf.json", JSON.stringify({ ...this.written, terraform: settings, import: own }, null, 2));
    this.write(`${OURS}_override.tf.json`, JSON.stringify(unprotected(this.stack.json), null, 2));
  }

  private write(file: string, text: string): void {
    writeFileSync(join(this.folder, file), text);
  }
}

/**
 * Lifts `prevent_destroy`, with which a tainted resource would fail a plan that is never applied. An override file
 * reaches the user's .tf files too.
 */
function unprotected(config: AnyMap): AnyMap {
  return mapsAt(config, "resource.*.*.lifecycle")
    .filter(({ map }) => map.prevent_destroy)
    .reduce((lifted, { path }) => mapAt(withValue(lifted, path, { prevent_destroy: false })), {} as AnyMap);
}

/** Has Terraform work out whom its providers act as, so that the look-ups are made as the same. */
function settingsOutput(config: AnyMap): AnyMap {
  const unaliased = (name: string): AnyMap | undefined =>
    [valueAt(config, ["provider", name])]
      .flat()
      .filter(isMap)
      .find(({ alias }) => alias === undefined);
  const { region, profile, assume_role } = unaliased("aws") ?? {};
  const google = unaliased("google");
  const googleToken = google && `\${data.google_client_config.${OURS}.access_token}`;
  return {
    data: google && { google_client_config: { [OURS]: {} } },
    output: { [OURS]: { sensitive: true, value: { aws: { region, profile, assume_role }, googleToken } } },
  };
}

/** What `cdktf deploy` would pass: the working folder's own variable files, and then the flags. */
export function variableFlags({ json }: Stack, { var: pairs = [], varFile = [] }: VariableOptions): string[] {
  const present = readdirSync(".").sort();
  const found = [/^terraform\.tfvars(\.json)?$/, /\.auto\.tfvars(\.json)?$/].flatMap((pattern) =>
    present.filter((name) => pattern.test(name)),
  );
  // Terraform refuses a value for a variable that only another stack declares.
  const declared = pairs.filter((pair) => valueAt(json, ["variable", pair.split("=")[0] ?? ""]) !== undefined);
  return [
    ...[...found, ...varFile].map((file) => `-var-file=${resolve(file)}`),
    ...declared.map((pair) => `-var=${pair}`),
  ];
}
