import { isMap, valueAt } from "../../constructs/core/maps";
import { refusal } from "../../constructs/core/problem";
import { quote, suggest } from "../../constructs/core/wording";
import { readOwned, readSynthesized, type SynthesizedStack } from "../../constructs/terraform/read/folder";
import type { Place } from "./state";

export interface Stack extends SynthesizedStack {
  /** The addresses of the resources and modules that Keelson's constructs made. */
  readonly owned: ReadonlySet<string>;
}

const NOT_SYNTHESIZED = "recover/not-synthesized";

/** The named stacks of a synthesized folder, or all, each after those that it depends on. */
export function readStacks(out: string, names: readonly string[]): Stack[] {
  const stacks = readSynthesized(out, { rules: { notSynthesized: NOT_SYNTHESIZED, notTerraform: NOT_SYNTHESIZED } });
  const byName = new Map(stacks.map((stack) => [stack.name, stack]));
  const all = [...byName.keys()];
  const unknown = names.find((name) => !byName.has(name));
  if (unknown !== undefined) {
    const fix = suggest(unknown, all, "Synthesize it first.");
    throw refusal("recover/unknown-stack", `There is no stack ${quote(unknown)}.`, fix, { file: out });
  }

  const inOrder = (name: string): string[] => [...(byName.get(name)?.dependencies ?? []).flatMap(inOrder), name];
  const wanted = names.length > 0 ? names : all;
  return [...new Set(wanted.flatMap(inOrder))]
    .flatMap((name) => (wanted.includes(name) && byName.get(name)) || [])
    .map((stack) => ({ ...stack, owned: readOwned(stack.folder) }));
}

/**
 * Whether a resource is one of Keelson's, under a provider with no alias. What shows an object to be a stack's rests on
 * how Keelson names and tags it, and the look-ups are made as that provider.
 */
export function isCovered({ json, owned }: Stack, { type, name, module_address }: Place): boolean {
  const module = /^module\.([\w-]+)/.exec(module_address ?? "")?.[1];
  const block = valueAt(json, module ? ["module", module] : ["resource", type, name]);
  if (!isMap(block) || JSON.stringify(block.provider ?? block.providers ?? "").includes(".")) return false;
  return owned.has(module ? `module.${module}` : `${type}.${name}`);
}
