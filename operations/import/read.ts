// Finds the documents behind the paths that the user gave, and reads them with their placeholders filled.
import { randomBytes } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { decode, nameOfInput, readInput } from "../../constructs/core/files";
import { listFolder } from "../../constructs/core/local-folder";
import { mapText } from "../../constructs/core/maps";
import { attempt, type Problem } from "../../constructs/core/problem";
import { count, listOf, quote, some } from "../../constructs/core/wording";
import {
  isKustomization,
  KUSTOMIZATION_FILE,
  kustomizeChanges,
  parseKubernetesFile,
} from "../../constructs/kubernetes/files";
import type { ImportDraft } from "./draft";
import type { Placeholders, PlaceholderValues } from "./placeholders";
import type { Release } from "./release";
import { SourceNode } from "./source-node";
import { readTerraform } from "./terraform";

export const TEMPLATE_FIX =
  'Render it first, with "helm template", "helmfile build" or "helm get values", and import the result.';

/** The placeholders that would break a flow map, or be read as one. */
const BRACED = /\$\{[^{}\n"'\\]{1,300}\}|\{\{ *(?!(?:end|else)\b)\.?[\w.-]{1,200} *\}\}/g;

/** Each method gives nothing for input that cannot be read, after saying why. */
export class Reader {
  private readonly opened = new Map<string, number>();

  constructor(
    private readonly draft: ImportDraft,
    private readonly placeholders: Placeholders,
  ) {}

  hasRead(file: string): boolean {
    return this.timesRead(file) > 0;
  }

  timesRead(file: string): number {
    return this.opened.get(resolve(file)) ?? 0;
  }

  /** A file's text, without counting it as read. */
  peek(file: string): string | undefined {
    return this.attempt(() => decode(readInput(file), nameOfInput(file)));
  }

  text(file: string): string | undefined {
    this.opened.set(resolve(file), this.timesRead(file) + 1);
    return this.peek(file);
  }

  /** The documents of a file. `terraform` holds the variables of a Terraform template, if it is one. */
  documents(file: string, terraform?: PlaceholderValues): SourceNode[] {
    return this.parse(this.text(file) ?? "", file).map((document) => this.fill(document, terraform));
  }

  fill(document: SourceNode, terraform?: PlaceholderValues): SourceNode {
    return this.placeholders.fill(this.draft, document, terraform);
  }

  /** The documents in a piece of text that is itself YAML. */
  embedded(piece: SourceNode): SourceNode[] {
    const { file = "", locate } = piece.source;
    return this.parse(piece.text ?? "", file, (locate?.(piece.path).line ?? 1) - 1);
  }

  /** Documents as they are written, from text that stands `offset` lines down in a file. */
  parse(text: string, file: string, offset = 0): SourceNode[] {
    // A plain word stands in for each placeholder while the YAML is parsed.
    const mark = `v${randomBytes(6).toString("hex")}`;
    const written = [...new Set(text.match(BRACED))];
    const numbers = new Map(written.map((one, index) => [one, index]));
    const marked = text.replace(BRACED, (one) => `${mark}${numbers.get(one)}${mark}`);
    const marks = new RegExp(`${mark}(\\d+?)${mark}`, "g");
    const restore = (part: string): string => part.replace(marks, (_, index: string) => written[Number(index)] ?? "");

    const sources = this.attempt(
      () => parseKubernetesFile(marked, nameOfInput(file)),
      ({ rule, message, fix, line }) => ({
        message: restore(message),
        fix:
          /(^|[\s:])(\{\{|%\{)/m.test(text) && rule !== "file/too-large"
            ? `This looks like a template. ${TEMPLATE_FIX}`
            : fix,
        line: line && line + offset,
      }),
    );
    return (sources ?? []).map(
      (source) =>
        new SourceNode({
          ...source,
          data: mapText(source.data, restore),
          locate: (path) => ({ line: (source.locate?.(path).line ?? 1) + offset }),
        }),
    );
  }

  private attempt<Result>(read: () => Result, reword?: (problem: Problem) => Partial<Problem>): Result | undefined {
    const { result, error } = attempt(read);
    for (const problem of error?.problems ?? []) {
      const fix = problem.fix.replace(/, or start a project.*/, ".");
      this.draft.problems.push({ ...problem, fix, ...reword?.(problem) });
    }
    return result;
  }
}

export interface Documents {
  /** From the files that the user named, and from Terraform's manifests. */
  readonly named: SourceNode[];
  /** From the files in folders, where a document may belong to something else. */
  readonly found: SourceNode[];
  readonly releases: Release[];
  /** The files in folders that name nothing that import reads. */
  readonly skipped: string[];
}

const READABLE = /\.(ya?ml|json|tf)$/i;
const RELEVANT = /karpenter|eksctl\.io|eks\.amazonaws\.com\/v1|kustomize\.toolkit|(kubectl|kubernetes)_manifest/i;

export async function readPaths(draft: ImportDraft, reader: Reader, paths: readonly string[]): Promise<Documents> {
  const documents: Documents = { named: [], found: [], releases: [], skipped: [] };

  async function readPath(path: string, into: SourceNode[]): Promise<void> {
    if (path === "-" || !existsSync(path) || !statSync(path).isDirectory()) return readFile(path, into);
    for (const file of filesIn(draft, path)) {
      if (reader.hasRead(file)) continue;
      if (KUSTOMIZATION_FILE.test(file) || RELEVANT.test(`${basename(file)} ${reader.peek(file)}`))
        await readFile(file, documents.found);
      else documents.skipped.push(file);
    }
  }

  async function readFile(file: string, into: SourceNode[]): Promise<void> {
    if (file.endsWith(".tf")) {
      const { manifests, releases } = await readTerraform(draft, reader, file);
      documents.named.push(...manifests);
      documents.releases.push(...releases);
      return;
    }
    for (const document of reader.documents(file)) {
      if (!isKustomization(document.source)) into.push(document);
      else
        for (const path of resourcesOf(draft, document)) {
          if (!reader.hasRead(path)) await readPath(path, documents.found);
        }
    }
  }

  for (const path of paths) await readPath(path, documents.named);
  return documents;
}

export function noteSkipped(draft: ImportDraft, files: readonly string[]): void {
  if (files.length === 0) return;
  draft.report(undefined, {
    rule: "import/skipped",
    severity: "warning",
    message: `Nothing was taken from ${count(new Set(files).size, "file")}: ${some(files)}.`,
    fix: "Name a file on the command line to have it read.",
  });
}

/** Terraform's files come first, to claim their templates. A Kustomization stands for its whole folder. */
function filesIn(draft: ImportDraft, folder: string): string[] {
  const { files, faults } = listFolder(folder, (name) => /^(\.|node_modules$|cdktf\.out$)/.test(name));
  for (const fault of faults)
    draft.refuse(undefined, "file/unreadable", `In ${quote(folder)}, ${fault}.`, "Mend that entry, or remove it.");
  const kustomizations = files.filter((file) => KUSTOMIZATION_FILE.test(file));
  const isCovered = (file: string): boolean =>
    kustomizations.some((other) => other !== file && file.startsWith(other.replace(KUSTOMIZATION_FILE, "$1")));
  const terraform = files.filter((file) => file.endsWith(".tf"));
  const others = files.filter((file) => (READABLE.test(file) || KUSTOMIZATION_FILE.test(file)) && !isCovered(file));
  return [...new Set([...terraform, ...others])].map((file) => join(folder, file));
}

/** The paths of a Kustomization that only lists local ones. Any other is Kustomize's to build. */
function resourcesOf(draft: ImportDraft, document: SourceNode): string[] {
  const { folder, file = "." } = document.source;
  const fix = `Build it first: kubectl kustomize ${quote(dirname(file))} | keelson import -`;
  const changes = kustomizeChanges(document.value);
  if (changes.length > 0) {
    const message = `This Kustomization changes its objects with ${listOf(changes, "and")}, which only Kustomize can apply.`;
    draft.refuse(document.at(changes[0] ?? ""), "import/kustomization", message, fix);
    return [];
  }
  return document.at("resources").items.flatMap((entry) => {
    const path = join(folder, entry.text ?? "").replace(/^-$/, "./-");
    if (entry.text && existsSync(path)) return path;
    draft.refuse(entry, "import/kustomization", `${quote(entry.value)} is not a local file or folder.`, fix);
    return [];
  });
}
