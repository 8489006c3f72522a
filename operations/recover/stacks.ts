import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isMap, valueAt, type AnyMap } from "../../constructs/core/maps";
import { refusal } from "../../constructs/core/problem";
import { quote, suggest } from "../../constructs/core/wording";
import type { Place } from "./state";

export interface Stack {
  readonly name: string;
  readonly folder: string;
  /** Its `cdk.tf.json`. */
  readonly config: AnyMap;
  /** The stacks that are applied before it. */
  readonly dependencies: readonly string[];
}

type Entries = Record<string, { readonly dependencies?: string[] } | undefined>;

/** The named stacks of a synthesized folder, or all, each after those that it depends on. */
export function readStacks(out: string, names: readonly string[]): Stack[] {
  const entries = (readJson(join(out, "manifest.json")).stacks ?? {}) as Entries;
  const all = Object.keys(entries);
  const unknown = names.find((name) => !all.includes(name));
  if (unknown !== undefined) {
    const fix = suggest(unknown, all, "Synthesize it first.");
    throw refusal("recover/unknown-stack", `There is no stack ${quote(unknown)}.`, fix, { file: out });
  }

  const dependenciesOf = (name: string): string[] => entries[name]?.dependencies ?? [];
  const inOrder = (name: string): string[] => [...dependenciesOf(name).flatMap(inOrder), name];
  const wanted = names.length > 0 ? names : all;
  return [...new Set(wanted.flatMap(inOrder))]
    .filter((name) => wanted.includes(name))
    .map((name) => {
      const folder = join(out, "stacks", name);
      return { name, folder, config: readJson(join(folder, "cdk.tf.json")), dependencies: dependenciesOf(name) };
    });
}

/**
 * Whether a resource is one of Keelson's, under a provider with no alias. What shows an object to be a stack's rests on
 * how Keelson names and tags it, and the look-ups are made as that provider.
 */
export function isCovered({ config }: Stack, { type, name, module_address }: Place): boolean {
  const module = /^module\.([\w-]+)/.exec(module_address ?? "")?.[1];
  const block = valueAt(config, module ? ["module", module] : ["resource", type, name]);
  if (!isMap(block) || JSON.stringify(block.provider ?? block.providers ?? "").includes(".")) return false;
  // CDKTF ends the name of what is inside a construct with a hash, and Keelson's constructs do not.
  const isNested = String(valueAt(block, ["//", "metadata", "path"])).split("/").length > 2;
  return isNested && !/_[0-9A-F]{8}$/.test(module ?? name);
}

function readJson(file: string): AnyMap {
  try {
    const json: unknown = JSON.parse(readFileSync(file, "utf8"));
    if (isMap(json)) return json;
  } catch {
    // The parser's message would quote the file, which may hold a secret.
  }
  throw refusal(
    "recover/not-synthesized",
    `There is no readable ${basename(file)} here.`,
    'Run "cdktf synth" first, or name its folder with --out.',
    { file },
  );
}
