import { resolve } from "node:path";
import { DefaultTokenResolver, StringConcat, Tokenization, type TerraformStack } from "cdktf";
import { NOT_OF_A_MODULE } from "../../constructs/core/local-folder";
import { valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import type { Path, Problem } from "../../constructs/core/problem";
import { copyIntoStack } from "../../constructs/terraform/stack-files.construct";
import type { FleetCluster } from "./cluster-kind";
import type { Binder, Wanted } from "./intrinsics.construct";
import { localModules, blocksIn, unknownReference, addressTaken, type TerraformBlocks } from "./terraform";

const LISTED = ["moved", "import", "removed"] as const;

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
    const clash = (path: Path, what: string): void =>
      void problems.push({
        rule: "terraform/address-taken",
        severity: "error",
        ...addressTaken(this.role, path, what),
      });

    const add = (path: Path, value: unknown): void => void Object.assign(json, withValue(json, path, value));
    const taken = blocksIn(json);
    for (const [address, path] of blocksIn(blocks)) {
      if (!taken.has(address)) add(path, valueAt(blocks, path));
      else clash(path, address);
    }
    for (const [name, given] of Object.entries(blocks.provider ?? {})) {
      const own = (valueAt(json, ["provider", name]) ?? []) as AnyMap[];
      if ([given].flat().some(({ alias }) => own.some((one) => one.alias === alias)))
        clash(["provider", name], `the provider ${name}`);
      add(["provider", name], [...own, given].flat());
    }
    for (const key of LISTED) if (blocks[key]) json[key] = [json[key] ?? [], blocks[key]].flat();
    // What `cdktf output` goes by.
    for (const name of Object.keys(blocks.output ?? {})) add(["//", "outputs", this.stack.node.id, name], name);
    return problems;
  }
}

/** A value with its tokens replaced, for JSON that CDKTF has finished with. */
export function resolved<Value>(scope: TerraformStack, value: Value): Value {
  return Tokenization.resolve(value, { scope, resolver: new DefaultTokenResolver(new StringConcat()) }) as Value;
}

/** Finds the references to blocks that a stack's finished JSON lacks. */
export function danglingReferences(json: AnyMap, wanted: readonly Wanted[], role: string): Problem[] {
  if (wanted.length === 0) return [];
  const known = blocksIn(json);
  return wanted
    .filter(({ address }) => !known.has(address))
    .map(({ address, path }) => ({
      rule: "terraform/unknown-reference",
      severity: "error",
      ...unknownReference(address, role, [...known.keys()]),
      path: path(),
    }));
}
