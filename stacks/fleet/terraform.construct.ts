import { resolve } from "node:path";
import { DefaultTokenResolver, StringConcat, Tokenization, type TerraformStack } from "cdktf";
import { isMap, mapsAt, valueAt, withValueAt, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { Problem } from "../../constructs/core/problem";
import { nearest, quote } from "../../constructs/core/wording";
import { copyIntoStack } from "../../constructs/terraform/local-folder.construct";
import type { FleetCluster } from "./cluster-kind";
import type { Binder, Wanted } from "./forms.construct";
import { localModules, type TerraformBlocks } from "./terraform";

/** Where each kind of named block stands in Terraform JSON, and what its address starts with. */
const NAMED = {
  "resource.*": "",
  "data.*": "data.",
  "ephemeral.*": "ephemeral.",
  module: "module.",
  output: "output.",
  locals: "local.",
  variable: "var.",
  "terraform.required_providers": "the requirement for the provider ",
};
const LISTED = ["moved", "import", "removed"] as const;

/** The path of each named block, by its address. */
function blocksIn(json: unknown): Map<string, Path> {
  return new Map(
    Object.entries(NAMED).flatMap(([pattern, prefix]) =>
      mapsAt(json, pattern).flatMap(({ path, map }) =>
        Object.keys(map).map((name): [string, Path] => [
          prefix + (pattern.endsWith("*") ? `${path[1]}.${name}` : name),
          [...path, name],
        ]),
      ),
    ),
  );
}

/** The blocks that a fleet file adds to one stack. */
export class PlainTerraform {
  private readonly at: Path;
  private readonly blocks: TerraformBlocks;

  constructor(
    private readonly stack: TerraformStack,
    { spec, folder }: FleetCluster<unknown>,
    role: string,
    binder: Binder,
  ) {
    this.at = ["terraform", role];
    const copied = localModules(spec)
      .filter(({ path }) => path[1] === role)
      .reduce(
        (changed, { path, source }) =>
          withValueAt(changed, path, copyIntoStack(stack, `module-${path[3]}`, resolve(folder, source))),
        spec,
      );
    this.blocks = binder.bindCode((valueAt(copied, this.at) ?? {}) as TerraformBlocks, this.at);
  }

  /** Adds the blocks to a stack's finished JSON, and reports those that would overwrite one of its own. */
  addTo(json: AnyMap): Problem[] {
    const resolver = new DefaultTokenResolver(new StringConcat());
    const blocks = Tokenization.resolve(this.blocks, { scope: this.stack, resolver }) as TerraformBlocks;
    const problems: Problem[] = [];
    const clash = (path: Path, what: string, fix: string): void => {
      const message = `Keelson writes ${what} in this stack already, and one of the two would be lost.`;
      problems.push({ rule: "terraform/address-taken", severity: "error", path: [...this.at, ...path], message, fix });
    };

    const taken = blocksIn(json);
    for (const [address, path] of blocksIn(blocks)) {
      if (!taken.has(address)) setAt(json, path, valueAt(blocks, path));
      else if (path[0] === "terraform") clash(path, address, 'Remove it. "providerVersions" sets the version.');
      else clash(path, address, 'Give yours another name. To change Keelson\'s, use "transform".');
    }
    for (const [name, given] of Object.entries(blocks.provider ?? {})) {
      const own = (valueAt(json, ["provider", name]) ?? []) as AnyMap[];
      if ([given].flat().some(({ alias }) => own.some((one) => one.alias === alias))) {
        const fix = `Give yours an "alias" of its own. To change Keelson's, use "provider.${name}" in "transform".`;
        clash(["provider", name], `the provider ${name}`, fix);
      }
      setAt(json, ["provider", name], [...own, given].flat());
    }
    for (const key of LISTED) if (blocks[key]) json[key] = [json[key] ?? [], blocks[key]].flat();
    // What `cdktf output` goes by.
    for (const name of Object.keys(blocks.output ?? {})) setAt(json, ["//", "outputs", this.stack.node.id, name], name);
    return problems;
  }
}

function setAt(root: AnyMap, path: Path, value: unknown): void {
  const parent = path.slice(0, -1).reduce<AnyMap>((map, key) => (isMap(map[key]) ? map[key] : (map[key] = {})), root);
  parent[String(path.at(-1))] = value;
}

/** Finds the references to blocks that a stack's finished JSON lacks. */
export function danglingReferences(json: AnyMap, wanted: readonly Wanted[], role: string): Problem[] {
  if (wanted.length === 0) return [];
  const known = blocksIn(json);
  return wanted
    .filter(({ address }) => !known.has(address))
    .map(({ address, path }) => {
      const meant = nearest(address, [...known.keys()]);
      const define = address.startsWith("var.")
        ? 'Declare it under "variables".'
        : `Define it under terraform.${role}. What another stack makes is found with a data source.`;
      return {
        rule: "terraform/unknown-reference",
        severity: "error",
        path: path(),
        message: `This is used in the ${role} stack, which has no ${quote(address)}.`,
        fix: meant === undefined ? define : `Did you mean ${quote(meant)}? If not, d${define.slice(1)}`,
      };
    });
}
