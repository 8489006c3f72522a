import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isMap, listAt, mapAt, refusal, type AnyMap } from "../../core";
import { withCarried } from "./configuration";

export const STACK_FILE = "cdk.tf.json";
/** Beside .tf files, the stack's settings, which the cdktf command line reads in place of the JSON. */
export const METADATA_FILE = "metadata.json";

/** One stack of a folder that `keelson synth` or `cdktf synth` wrote. */
export interface SynthesizedStack {
  readonly name: string;
  readonly folder: string;
  /** Its `cdk.tf.json`, and the blocks of the user's .tf files. */
  readonly json: AnyMap;
  /** The stacks that are applied before it. */
  readonly dependencies: readonly string[];
}

export interface FolderOptions {
  /** The rule names of the refusals: for a folder without stacks, and for a file that cannot be read. */
  readonly rules: { readonly notSynthesized: string; readonly notTerraform: string };
  /** What messages call the folder, where that is not its path. */
  readonly label?: string;
}

/** A synthesized folder's stacks, by name. Where there is a manifest, a stack that it no longer lists is left out. */
export function readSynthesized(out: string, { rules, label = out }: FolderOptions): SynthesizedStack[] {
  const read = (...path: string[]): AnyMap => {
    const json = parsedFile(join(out, ...path));
    if (isMap(json)) return json;
    throw refusal(rules.notTerraform, "The file cannot be read as Terraform JSON.", "Synthesize the folder again.", {
      file: join(label, ...path),
    });
  };
  const manifest = existsSync(join(out, "manifest.json")) ? read("manifest.json") : undefined;
  const folders = existsSync(join(out, "stacks")) ? readdirSync(join(out, "stacks")) : [];
  const written = folders.filter((name) => existsSync(join(out, "stacks", name, STACK_FILE)));
  const listed = isMap(manifest?.stacks) ? Object.keys(manifest.stacks) : undefined;
  // A fleet without clusters has a manifest and no stacks. Anything else without stacks is a wrong path.
  if (written.length === 0 && listed?.length !== 0) {
    throw refusal(
      rules.notSynthesized,
      "The folder has no stacks/STACK/cdk.tf.json.",
      'Name the folder that "keelson synth" or "cdktf synth" wrote.',
      { file: label },
    );
  }
  return (listed ?? written).map((name) => ({
    name,
    folder: join(out, "stacks", name),
    json: withCarried(read("stacks", name, STACK_FILE)),
    dependencies: listAt(manifest, "stacks", name, "dependencies").map(String),
  }));
}

/** Synth writes it beside `cdk.tf.json`, in which nothing says which blocks are Keelson's and which the user's. */
export const OWNED_FILE = "keelson.json";

export function readRecord(stackFolder: string): AnyMap {
  return mapAt(parsedFile(join(stackFolder, OWNED_FILE)));
}

/** The `files` that `synth --hcl` wrote into a stack's folder, and the `carried` copies of the user's. */
export function hclFilesIn(stackFolder: string, kinds = ["files", "carried"]): string[] {
  const record = readRecord(stackFolder);
  return kinds.flatMap((kind) => listAt(record, kind)).map((file) => basename(String(file)));
}

/** The addresses of the resources and modules that Keelson's constructs made in a stack. */
export function readOwned(stackFolder: string): Set<string> {
  return new Set(listAt(readRecord(stackFolder), "addresses").map(String));
}

function parsedFile(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // The parser's message would quote the file, which may hold a secret.
    return undefined;
  }
}
