import { resolve } from "node:path";
import type { TerraformStack } from "cdktf";
import { NOT_OF_A_MODULE } from "../../constructs/core/local-folder";
import { mapsAt, valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import type { Path, Problem } from "../../constructs/core/problem";
import { nearest, quote, suggest } from "../../constructs/core/wording";
import { copyIntoStack } from "../../constructs/terraform/stack-files.construct";
import { resolved } from "../../constructs/terraform/text.construct";
import type { FleetCluster } from "./cluster-kind";
import type { Binder, Wanted } from "./intrinsics.construct";
import { blocksIn, localModules, type TerraformBlocks } from "./terraform";

const LISTED = ["moved", "removed"] as const;

/** The blocks that a fleet file adds to one stack. */
export class PlainTerraform {
  private readonly blocks: TerraformBlocks;

  constructor(
    private readonly stack: TerraformStack,
    { spec, folder }: FleetCluster<unknown>,
    private readonly role: string,
    binder: Binder,
  ) {
    const at = ["terraform", role];
    const copied = localModules(spec)
      .filter(({ path }) => path[1] === role)
      .reduce(
        (changed, { path, source }) =>
          withValue(changed, path, copyIntoStack(stack, `module-${path[3]}`, resolve(folder, source), NOT_OF_A_MODULE)),
        spec,
      );
    this.blocks = binder.bindCode((valueAt(copied, at) ?? {}) as TerraformBlocks, at);
  }

  /** Adds the blocks to a stack's finished JSON, and reports those that would overwrite one of its own. */
  addTo(json: AnyMap): Problem[] {
    const blocks = resolved(this.stack, this.blocks);
    const problems: Problem[] = [];
    const clash = (path: Path, what: string, fix: string): void => {
      const message = `Keelson writes ${what} in this stack already, and one of the two would be lost.`;
      problems.push({
        rule: "terraform/address-taken",
        severity: "error",
        path: ["terraform", this.role, ...path],
        message,
        fix,
      });
    };

    const add = (path: Path, value: unknown): void => void Object.assign(json, withValue(json, path, value));
    const taken = blocksIn(json);
    for (const [address, path] of blocksIn(blocks)) {
      if (!taken.has(address)) add(path, valueAt(blocks, path));
      else if (path[0] === "terraform") clash(path, address, 'Remove it. "providerVersions" sets the version.');
      else clash(path, address, 'Give yours another name. To change Keelson\'s, use "transform".');
    }
    for (const [name, given] of Object.entries(blocks.provider ?? {})) {
      const own = (valueAt(json, ["provider", name]) ?? []) as AnyMap[];
      const fix = `Give yours an "alias" of its own. To change Keelson's, use "provider.${name}" in "transform".`;
      const index = [given].flat().findIndex(({ alias }) => own.some((one) => one.alias === alias));
      if (index >= 0) clash(["provider", name, ...(Array.isArray(given) ? [index] : [])], `the provider ${name}`, fix);
      add(["provider", name], [...own, given].flat());
    }
    for (const key of LISTED) if (blocks[key]) json[key] = [json[key] ?? [], blocks[key]].flat();
    addImportBlocks(json, [blocks.import ?? []].flat());
    // What `cdktf output` goes by.
    for (const name of Object.keys(blocks.output ?? {})) add(["//", "outputs", this.stack.node.id, name], name);
    return problems;
  }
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
      const message = `This is used in the ${role} stack, which has no ${quote(address)}.`;
      const fix = meant === undefined ? define : `Did you mean ${quote(meant)}? If not, d${define.slice(1)}`;
      return { rule: "terraform/unknown-reference", severity: "error", path: path(), message, fix };
    });
}

/** The address that the configuration has for an instance, or for the module that holds it. */
function blockOf(address: string): string {
  return address.split(/[.[]/, 2).join(".");
}

/** Adds `import` blocks to a stack's JSON. Terraform refuses one for a resource that is gone, so that one is left out. */
export function addImports(json: AnyMap, imports: Readonly<Record<string, string>>): void {
  const known = blocksIn(json);
  const blocks = Object.entries(imports).flatMap(([to, id]) => (known.has(blockOf(to)) ? { to, id } : []));
  addImportBlocks(json, blocks);
}

/** A resource has one import block at most, so the user's takes the place of one that Keelson wrote. */
function addImportBlocks(json: AnyMap, blocks: readonly AnyMap[]): void {
  if (blocks.length === 0) return;
  const kept = ((json.import ?? []) as AnyMap[]).filter((own) => !blocks.some(({ to }) => to === own.to));
  json.import = [...kept, ...blocks];
}

/** Warns of the entries of `imports` that are left out, since a misspelt one has Terraform make a second object. */
export function unusedImports(spec: unknown, jsonOf: (role: string) => unknown): Problem[] {
  return mapsAt(spec, "imports.*").flatMap(({ path, map }) => {
    const known = [...blocksIn(jsonOf(String(path[1]))).keys()];
    return Object.keys(map)
      .filter((to) => !known.includes(blockOf(to)))
      .map((to) => ({
        rule: "imports/no-such-resource",
        severity: "warning",
        path: [...path, to],
        message: `The ${path[1]} stack has no ${quote(blockOf(to))}, so nothing is imported.`,
        fix: suggest(blockOf(to), known, "Remove the entry, or move it to the other stack."),
      }));
  });
}
