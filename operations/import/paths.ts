// Finds the documents behind the paths that the user gave: files, folders and Kustomizations.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder } from "../../constructs/core/local-folder";
import { count, listOf, quote, some } from "../../constructs/core/wording";
import { isKustomization, KUSTOMIZATION_FILE, kustomizeChanges } from "../../constructs/kubernetes/files";
import type { Draft } from "./draft";
import type { Piece } from "./piece";
import type { Reader } from "./read";
import { readTerraform } from "./terraform";
import type { Release } from "./release";

export interface Documents {
  /** From the files that the user named, and from Terraform's manifests. */
  readonly named: Piece[];
  /** From the files in folders, where a document may belong to something else. */
  readonly found: Piece[];
  readonly releases: Release[];
  /** The files in folders that name nothing that import reads. */
  readonly skipped: string[];
}

const READABLE = /\.(ya?ml|json|tf)$/i;
const RELEVANT = /karpenter|eksctl\.io|eks\.amazonaws\.com\/v1|kustomize\.toolkit|(kubectl|kubernetes)_manifest/i;

export async function readPaths(draft: Draft, reader: Reader, paths: readonly string[]): Promise<Documents> {
  const documents: Documents = { named: [], found: [], releases: [], skipped: [] };

  async function readPath(path: string, into: Piece[]): Promise<void> {
    if (path === "-" || !existsSync(path) || !statSync(path).isDirectory()) return readFile(path, into);
    for (const file of filesIn(draft, path)) {
      if (reader.hasRead(file)) continue;
      if (KUSTOMIZATION_FILE.test(file) || RELEVANT.test(`${basename(file)} ${reader.peek(file)}`))
        await readFile(file, documents.found);
      else documents.skipped.push(file);
    }
  }

  async function readFile(file: string, into: Piece[]): Promise<void> {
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

export function noteSkipped(draft: Draft, files: readonly string[]): void {
  if (files.length === 0) return;
  draft.report(undefined, {
    rule: "import/skipped",
    severity: "warning",
    message: `Nothing was taken from ${count(new Set(files).size, "file")}: ${some(files)}.`,
    fix: "Name a file on the command line to have it read.",
  });
}

/** Terraform's files come first, to claim their templates. A Kustomization stands for its whole folder. */
function filesIn(draft: Draft, folder: string): string[] {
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
function resourcesOf(draft: Draft, document: Piece): string[] {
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
