// Finds the documents behind the paths that the user gave: in files, in folders, and through Kustomizations.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, normalize, resolve, sep } from "node:path";
import { listAt } from "../../constructs/core/differences";
import { decode, readInput } from "../../constructs/core/files";
import { listFolder } from "../../constructs/core/local-folder";
import { withValue } from "../../constructs/core/maps";
import { attempt } from "../../constructs/core/problem";
import { count, listOf, quote, some } from "../../constructs/core/wording";
import {
  isKustomization,
  KUSTOMIZATION_FILE,
  kustomizeChanges,
  parseKubernetesFile,
} from "../../constructs/kubernetes/files";
import type { ImportDraft } from "./draft";
import { isFluxKustomization } from "./gitops";
import type { Reader } from "./read";
import type { Release } from "./release";
import { SourceNode } from "./source-node";
import { readTerraform } from "./terraform";

export interface Documents {
  /** From the files that the user named, and from Terraform's manifests. */
  readonly named: SourceNode[];
  /** From the files in folders, where a document may belong to something else. */
  readonly found: SourceNode[];
  readonly releases: Release[];
  /** The calls of Karpenter's Terraform module. */
  readonly modules: SourceNode[];
  /** The files in folders that were passed over. A release may still read one as its values. */
  readonly passedOver: string[];
}

/** The namespace that a Kustomization gives the objects of the file or folder at `path`. */
interface Namespace {
  readonly piece: SourceNode;
  readonly path: string;
}

const READABLE = /\.(ya?ml|json|tf)$/i;
const TEMPLATE = /\.(gotmpl|tpl|tftpl|tmpl|j2|jsonnet|tfvars|hcl)$/i;
const RELEVANT =
  /karpenter|eksctl\.io|eks\.amazonaws\.com\/v1|toolkit\.fluxcd\.io\/v|argoproj\.io\/v|(kubectl|kubernetes)_manifest|helm_release|^releases:|values\.yaml:/im;
/** A cluster, a pool, a class or Karpenter itself. Without one of these, a result would mislead. */
const ESSENTIAL =
  /(karpenter\.(sh|k8s\.aws)|eksctl\.io|eks\.amazonaws\.com)\/v1|\b(chart|url|repoURL|repository|source)\b.{0,200}karpenter/;

export function readPaths(draft: ImportDraft, reader: Reader, paths: readonly string[]): Documents {
  const documents: Documents = { named: [], found: [], releases: [], modules: [], passedOver: [] };
  const namespaces: Namespace[] = [];

  function readPath(path: string, into: SourceNode[]): void {
    if (!isFolder(path)) return readFile(path, into);
    const { files, faults } = filesIn(path);
    for (const fault of faults)
      draft.dropped(undefined, `In ${quote(path)}, ${fault}.`, "Mend that entry, or remove it.");
    const kustomizations = files.filter((file) => KUSTOMIZATION_FILE.test(file));
    const isCovered = (file: string): boolean =>
      !file.endsWith(".tf") &&
      kustomizations.some((other) => other !== file && file.startsWith(other.replace(KUSTOMIZATION_FILE, "$1")));
    for (const file of files) {
      if (reader.hasRead(file)) continue;
      if (!isCovered(file) && (KUSTOMIZATION_FILE.test(file) || isRelevant(file))) readFile(file, documents.found);
      else documents.passedOver.push(file);
    }
  }

  function readFile(file: string, into: SourceNode[]): void {
    const earlier = draft.problems.length;
    const resources: string[] = [];
    if (file.endsWith(".tf")) {
      const { manifests, releases, modules } = readTerraform(draft, reader, file);
      documents.named.push(...manifests);
      documents.releases.push(...releases);
      documents.modules.push(...modules);
    } else
      for (const document of reader.documents(file)) {
        if (!isKustomization(document.source)) into.push(document);
        else {
          const listed = resourcesOf(draft, document);
          if (document.at("namespace").text) namespaces.push({ piece: document.at("namespace"), path: file });
          resources.push(...listed);
        }
      }
    const isEssential = (): boolean => [...reachOf(file)].some((one) => ESSENTIAL.test(textOf(one) ?? ""));
    if (into === documents.found && draft.problems.length > earlier && !isEssential())
      draft.forgive(
        earlier,
        resources.length > 0 ? "Import takes its local resources as they are written." : undefined,
      );
    for (const path of resources) if (!reader.hasRead(path)) readPath(path, documents.found);
  }

  for (const path of paths) readPath(path, documents.named);
  // Flux applies a folder that no Kustomization lists, such as one that must wait for CRDs. The list grows meanwhile.
  for (const list of [documents.named, documents.found])
    for (const object of list) {
      if (!isFluxKustomization(object)) continue;
      const path = appliedFolder(object, [...documents.passedOver, ...documents.found.map(fileOf)]);
      if (path === undefined) continue;
      readPath(path, documents.found);
      const piece = object.at("spec", "targetNamespace");
      if (piece.text) namespaces.unshift({ piece, path });
    }
  return { ...documents, found: inNamespaces(draft, documents.found, namespaces) };
}

/** The folder that a Flux Kustomization applies: in the checkout that Flux was bootstrapped from, or else among `files`. */
function appliedFolder(object: SourceNode, files: readonly string[]): string | undefined {
  const path = sep + normalize(`${object.at("spec", "path").text ?? "."}/`);
  const source = object.at("spec", "sourceRef");
  const isOwn = source.at("kind").text === "GitRepository" && source.at("name").text === "flux-system";
  const root = isOwn && !path.startsWith(`${sep}..`) ? checkoutOf(resolve(object.source.folder)) : undefined;
  if (root !== undefined && isFolder(join(root, path))) return join(root, path);
  return (
    files
      .map((file) => resolve(file))
      .flatMap((file) => (file.includes(path) ? file.slice(0, file.lastIndexOf(path) + path.length) : []))
      // A folder above the Kustomization may have that name by chance.
      .find((folder) => !fileOf(object).startsWith(folder))
  );
}

function checkoutOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return folder === dirname(folder) ? undefined : checkoutOf(dirname(folder));
}

function fileOf({ source }: SourceNode): string {
  return resolve(source.file ?? "");
}

/** Names the files from which nothing was taken. One that holds what import reads counts as lost. */
export function noteUnused(draft: ImportDraft, passedOver: readonly string[], strays: readonly string[]): void {
  const files = [...new Map(passedOver.map((file) => [resolve(file), file])).values()];
  const lost = files.filter((file) => isRelevant(file) || ESSENTIAL.test(textOf(file) ?? ""));
  for (const file of lost)
    draft.dropped(
      new SourceNode({ data: {}, file, folder: dirname(file) }),
      READABLE.test(file)
        ? "No Kustomization that import could follow lists this file, so it is left out."
        : "Nothing that import reads uses this template, so it is left out.",
      "If the cluster has it, name the file or its folder on the command line too.",
    );
  const skipped = [...files.filter((file) => !lost.includes(file)), ...strays];
  if (skipped.length === 0) return;
  draft.report(undefined, {
    rule: "import/skipped",
    severity: "warning",
    message: `Nothing was taken from ${count(new Set(skipped).size, "file")}: ${some(skipped, Infinity)}.`,
    fix: "Name a file on the command line to have it read.",
  });
}

function isFolder(path: string): boolean {
  return path !== "-" && existsSync(path) && statSync(path).isDirectory();
}

function textOf(file: string): string | undefined {
  return attempt(() => decode(readInput(file), file)).result;
}

/** A file that cannot be read may be, and reading it says why. */
function isRelevant(file: string): boolean {
  if (!READABLE.test(file)) return false;
  const text = textOf(file);
  return text === undefined || RELEVANT.test(`${basename(file)}\n${text}`);
}

/** Terraform's files come first, to claim their templates. */
function filesIn(folder: string): { files: string[]; faults: readonly string[] } {
  const { files, faults } = listFolder(folder, (name) => /^(\.|node_modules$|cdktf\.out$)/.test(name));
  const terraform = files.filter((file) => file.endsWith(".tf"));
  const others = files.filter((file) => [READABLE, TEMPLATE, KUSTOMIZATION_FILE].some((name) => name.test(file)));
  return { files: [...new Set([...terraform, ...others])].map((file) => join(folder, file)), faults };
}

/** The files that a path stands for, through any Kustomizations. */
function reachOf(path: string, reached = new Set<string>()): Set<string> {
  if (isFolder(path)) {
    const { files } = filesIn(path);
    const own = files.filter((file) => KUSTOMIZATION_FILE.test(file) && resolve(dirname(file)) === resolve(path));
    for (const file of own.length > 0 ? own : files) reachOf(file, reached);
  } else if (!reached.has(resolve(path))) {
    reached.add(resolve(path));
    const [{ data } = { data: {} }] =
      attempt(() => parseKubernetesFile(textOf(resolve(path)) ?? "", path)).result ?? [];
    if (isKustomization({ file: path, data }))
      for (const entry of ["resources", "bases", "components"].flatMap((key) => listAt(data, key)))
        reachOf(join(dirname(path), String(entry)), reached);
  }
  return reached;
}

/** The local paths that a Kustomization lists. Whatever else it does, but for a namespace, is Kustomize's to build. */
function resourcesOf(draft: ImportDraft, document: SourceNode): string[] {
  const { folder, file = "." } = document.source;
  const fix = `Build it first: kubectl kustomize ${quote(dirname(file))} | keelson import -`;
  const changes = kustomizeChanges(document.value).filter((key) => key !== "namespace" && key !== "bases");
  if (changes.length > 0) {
    const message = `This Kustomization changes its objects with ${listOf(changes, "and")}, which only Kustomize can apply.`;
    draft.refuse(document.at(changes[0] ?? ""), "import/kustomization", message, fix);
  }
  return [...document.at("resources").items, ...document.at("bases").items].flatMap((entry) => {
    const path = join(folder, entry.text ?? "").replace(/^-$/, "./-");
    if (entry.text && existsSync(path)) return path;
    draft.refuse(entry, "import/kustomization", `${quote(entry.value)} is not a local file or folder.`, fix);
    return [];
  });
}

/** Gives objects the `namespace` of their Kustomizations. As in Kustomize, the outermost wins, and of equals the first. */
function inNamespaces(draft: ImportDraft, objects: readonly SourceNode[], given: readonly Namespace[]): SourceNode[] {
  const outerFirst = given
    .map(({ piece, path }) => ({ piece, files: reachOf(path) }))
    .sort((a, b) => b.files.size - a.files.size);
  return objects.map((object) => {
    const [outer, ...others] = outerFirst.filter(({ files }) => files.has(fileOf(object)));
    if (outer === undefined || !object.at("metadata", "name").isGiven) return object;
    for (const { piece } of others)
      if (!outer.files.has(fileOf(piece)) && piece.text !== outer.piece.text) {
        const message = `Another Kustomization puts the same objects in ${quote(outer.piece.text)}, and that one is taken.`;
        draft.dropped(piece, message, "Import one overlay at a time.");
      }
    const data = withValue(object.value, ["metadata", "namespace"], outer.piece.text);
    return new SourceNode({ ...object.source, data });
  });
}
