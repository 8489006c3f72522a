// A hand-written Terraform configuration, as `keelson migrate` finds one.
import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { installModules, run, tempFolder } from "../rig";

/** Each module call of a file: its name, and its next two lines, which are its source and version. */
const callsIn = (file: string) => [...readFileSync(file, "utf8").matchAll(/^module "(.+)" \{\n(.+\n.+)/gm)];

/** The blocks of sources/modules.tf that one of this folder's configurations calls, by the names of its calls. */
function modulesOf(name: string): Record<string, string> {
  const blocks = new Map(callsIn(join(__dirname, "../sources/modules.tf")).map(([, block, what]) => [what, block]));
  const calls = callsIn(join(__dirname, name, "main.tf"));
  return Object.fromEntries(calls.map(([, call, what]) => [call, blocks.get(what)!]));
}

/** What it needs in KEELSON_SOURCES. */
export const modulesFor = (name: string) => Object.values(modulesOf(name)).map((block) => `modules/${block}`);

export class OldConfiguration {
  readonly folder = tempFolder("old");
  readonly stateFile = join(this.folder, "terraform.tfstate");

  /** `name` is a folder beside this file, with `providers.tf` and `main.tf`. */
  constructor(
    name: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    cpSync(join(__dirname, name), this.folder, { recursive: true });
    installModules(this.folder, modulesOf(name));
  }

  terraform(...args: string[]) {
    return run("terraform", [...args, "-no-color"], { cwd: this.folder, env: this.env });
  }

  /** Adds any files from beside this one, and applies. */
  async apply(...files: string[]) {
    for (const file of files) copyFileSync(join(__dirname, file), join(this.folder, file));
    await this.terraform("init");
    await this.terraform("apply", "-auto-approve", "-parallelism=30");
  }

  /** Deletes all but the providers, adds `removed.tf`, and fails if the plan would touch an object. */
  async rehearse(removedTf: string) {
    const files = readdirSync(this.folder).filter((file) => file.endsWith(".tf") && file !== "providers.tf");
    for (const file of files) rmSync(join(this.folder, file));
    copyFileSync(removedTf, join(this.folder, "removed.tf"));
    await this.terraform("init");
    expect((await this.terraform("plan")).stdout).toContain("0 to add, 0 to change, 0 to destroy");
  }

  /** Applies what was rehearsed, after which neither the state nor the plan may hold anything. */
  async letGo() {
    expect((await this.terraform("apply", "-auto-approve")).stdout).toContain("0 added, 0 changed, 0 destroyed");
    expect(JSON.parse(readFileSync(this.stateFile, "utf8")).resources).toEqual([]);
    await this.terraform("plan", "-detailed-exitcode");
  }
}

/** The ID of each managed object of a state, by its address. */
export function idsIn(state: string): Record<string, string> {
  const entries = JSON.parse(state)
    .resources.filter(({ mode }) => mode === "managed")
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ index_key: key, attributes }) => [
        [module, type, name].filter(Boolean).join(".") + (key === undefined ? "" : `[${JSON.stringify(key)}]`),
        idOf(attributes),
      ]),
    );
  return Object.fromEntries(entries);
}

/** aws 5 makes up the ID of an attachment, and a queue's has the rig's host or AWS's. */
function idOf({ arn, role, policy_arn: policy, id }: Record<string, string>) {
  return arn || (role && policy ? `${role}/${policy}` : id?.replace(/^https?:\/\/[^/]+/, ""));
}
