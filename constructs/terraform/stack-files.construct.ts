import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  App,
  TerraformAsset,
  TerraformElement,
  TerraformModule,
  TerraformResource,
  TerraformStack,
  type IStackSynthesizer,
  type ISynthesisSession,
} from "cdktf";
import { Construct } from "constructs";
import {
  freeName,
  hashFiles,
  holds,
  listFolder,
  mapAt,
  NOT_OF_A_CHART,
  readBytes,
  refusal,
  unlessEmpty,
  valueAt,
  withoutValue,
  withValue,
  type AnyMap,
} from "../core";
import { removeHcl, writeHcl } from "./hcl/folder";
import { parseCarried, verbatimPaths, type TerraformSource } from "./hcl/parse";
import { CARRIED_NOTE } from "./read/configuration";
import { hclFilesIn, OWNED_FILE, readRecord } from "./read/folder";

const CARRIED = "carried-";

type Content = string | { readonly copyOf: string };

/** Files that synth writes into a stack's folder, so that a remote run uploads them. */
class StackFiles extends Construct {
  readonly files = new Map<string, Content>();
  readonly owned: (TerraformResource | TerraformModule)[] = [];

  static of(scope: Construct): StackFiles {
    const stack = TerraformStack.of(scope);
    const id = "keelson-files";
    return (stack.node.tryFindChild(id) as StackFiles | undefined) ?? new StackFiles(stack, id);
  }

  constructor(stack: TerraformStack, id: string) {
    super(stack, id);
    stack.synthesizer = withExactHcl(stack, stack.synthesizer);
    // The hook that TerraformAsset uses. An asset can only copy a whole folder from disk.
    Object.defineProperty(this, Symbol.for("cdktf/customSynthesis"), {
      value: {
        onSynthesize: (session: ISynthesisSession) =>
          this.write(join(session.outdir, session.manifest.forStack(stack).workingDirectory)),
      },
    });
  }

  private write(folder: string): void {
    // Terraform would go on reading a file that the stack no longer has.
    for (const file of hclFilesIn(folder, ["carried"])) rmSync(join(folder, file), { force: true });
    for (const [path, content] of this.files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      if (typeof content === "string") writeFileSync(join(folder, path), content);
      else copyFileSync(content.copyOf, join(folder, path));
    }
    const addresses = this.owned.map(
      (one) => `${one instanceof TerraformResource ? one.terraformResourceType : "module"}.${one.friendlyUniqueId}`,
    );
    const carried = unlessEmpty([...this.files.keys()].filter((path) => path.startsWith(CARRIED)));
    const record = { addresses: addresses.sort(), carried, files: readRecord(folder).files };
    writeFileSync(join(folder, OWNED_FILE), JSON.stringify(record, null, 2));
  }
}

/** CDKTF's own HCL writer changes multi-line text and fails on a nested null. So CDKTF writes JSON, which is converted. */
function withExactHcl(stack: TerraformStack, synthesizer: IStackSynthesizer): IStackSynthesizer {
  return {
    synthesize(session) {
      const { outdir, manifest } = session;
      (manifest.hclOutput ? jsonSynthesizer(stack) : synthesizer).synthesize(session);
      const entry = manifest.forStack(stack);
      const [folder, written] = [join(outdir, entry.workingDirectory), join(outdir, entry.synthesizedStackPath)];
      if (!manifest.hclOutput) return removeHcl(folder);
      const content = JSON.parse(readFileSync(written, "utf8")) as AnyMap;
      rmSync(written);
      const file = writeHcl(folder, content);
      manifest.stacks[entry.name] = { ...entry, synthesizedStackPath: join(entry.workingDirectory, file) };
    },
  };
}

function jsonSynthesizer(stack: TerraformStack): IStackSynthesizer {
  // Loaded only now: the package's index lacks it, and so does the command's copy of CDKTF, which writes only JSON.
  const { StackSynthesizer } =
    require("cdktf/lib/synthesize/synthesizer") as typeof import("cdktf/lib/synthesize/synthesizer");
  return new StackSynthesizer(stack, process.env.CDKTF_CONTINUE_SYNTH_ON_ERROR_ANNOTATIONS !== undefined);
}

/** Makes synth write Keelson's HCL if asked, and the record of what is Keelson's, which tells a stack from one of 0.1. */
export function startOwnedRecord(stack: TerraformStack): void {
  StackFiles.of(stack);
}

/** Records that a resource or module is Keelson's, for `keelson recover`. */
export function recordOwned(element: TerraformElement): void {
  if (element instanceof TerraformResource || element instanceof TerraformModule)
    StackFiles.of(element).owned.push(element);
}

/** Writes files under `assets/FOLDER` in the scope's stack, and returns the path that Terraform finds them at. */
export function addStackFiles(scope: Construct, folder: string, files: Readonly<Record<string, Content>>): string {
  const holder = StackFiles.of(scope);
  for (const [name, content] of Object.entries(files)) holder.files.set(`assets/${folder}/${name}`, content);
  return `./assets/${folder}`;
}

/**
 * Copies a folder or an archive into the scope's stack, and returns the path that Terraform finds it at. The path holds
 * a hash, so that any edit shows in the plan.
 */
export function copyIntoStack(scope: Construct, id: string, source: string, leftOut = NOT_OF_A_CHART): string {
  const path = resolve(source);
  if (holds(path, resolve(App.of(scope).outdir))) {
    const message = "The output folder lies inside this one, which would be copied into itself.";
    throw refusal("file/unwritable", message, "Write the output elsewhere.", { file: source });
  }
  if (!statSync(path).isDirectory()) return `./${new TerraformAsset(scope, id, { path }).path}`;
  // Where a TerraformAsset would put it, which can leave nothing out.
  const { files } = listFolder(path, (name) => leftOut.test(name));
  const folder = `${TerraformStack.of(scope).getLogicalId(new Construct(scope, id).node)}/${hashFiles(path, files)}`;
  return addStackFiles(scope, folder, Object.fromEntries(files.map((file) => [file, { copyOf: join(path, file) }])));
}

/** Copies a .tf file into the scope's stack. */
export function carryFile(scope: Construct, { file, text }: TerraformSource): void {
  if (text.trim() === "") return;
  // Without "_", since Terraform merges a file that ends in _override.tf into the others.
  const stem =
    CARRIED +
    basename(file, ".tf")
      .replace(/[^A-Za-z0-9]+/g, "-")
      .toLowerCase();
  const { files } = StackFiles.of(scope);
  const free = freeName(stem, (name) => files.has(`${name}.tf`));
  files.set(`${free}.tf`, text);
}

/** A stack's JSON with the blocks that a carried file holds moved into its `//`, so that Terraform reads each once. */
export function withoutCarried(json: AnyMap, source: TerraformSource): AnyMap {
  return verbatimPaths(source.json).reduce(
    (rest, path) =>
      mapAt(withValue(withoutValue(rest, path), ["//", CARRIED_NOTE, ...path], valueAt(source.json, path))),
    json,
  );
}

export interface TerraformFileProps {
  /** A .tf file, from the working directory. */
  readonly path: string;
}

/** Adds the blocks of a .tf file to a stack, where `keelson diff` sees them too. */
export class TerraformFile extends TerraformElement {
  private readonly json: AnyMap;

  constructor(scope: Construct, id: string, { path }: TerraformFileProps) {
    super(scope, id);
    const source = parseCarried(readBytes(path), path);
    carryFile(this, source);
    this.json = withoutCarried(source.json, source);
  }

  override toTerraform(): object {
    return this.json;
  }
}
