// Finds Karpenter's release in a Helmfile, and gathers its values.
import { isAbsolute, join } from "node:path";
import { isMap } from "../../constructs/core/maps";
import { listOf, quote } from "../../constructs/core/wording";
import { isAtLeast, KARPENTER_CHARTS, KARPENTER_VERSION } from "../../constructs/karpenter/versions";
import { addValues } from "./chart-values";
import type { Draft } from "./draft";
import type { Piece } from "./piece";
import { TEMPLATE_FIX, type Reader } from "./read";

const INCLUDES = ["bases", "helmfiles", "environments", "templates", "helmDefaults"];
const READ_KEYS = ["name", "namespace", "chart", "version", "values", "set", "installed"];

export function isHelmfile(document: Piece): boolean {
  return ["releases", "repositories", ...INCLUDES].some((key) => document.keys.includes(key));
}

/** Gives whether there was a release of Karpenter. */
export function importHelmfiles(draft: Draft, documents: readonly Piece[], read: Reader): boolean {
  for (const piece of documents.flatMap((document) => INCLUDES.map((key) => document.at(key)))) {
    if (piece.isGiven)
      draft.dropped(
        piece,
        `${quote(piece.path.at(-1))} is not read.`,
        'If it bears on Karpenter, import the output of "helmfile build".',
      );
  }

  let found: Piece | undefined;
  for (const release of documents.flatMap((document) => document.at("releases").items)) {
    const chart = /([^/:]*)(:[^/]*)?\/?$/.exec(release.at("chart").text?.slice(-200) ?? "")?.[1];
    const name = quote(release.at("name").text ?? "");
    if (release.at("installed").value === false)
      draft.dropped(release, `The release ${name} is not installed, and is left out.`);
    else if (chart === "karpenter-crd")
      draft.dropped(release, `The release ${name} is left out: Keelson installs Karpenter's CRDs itself.`);
    else if (chart !== "karpenter")
      draft.dropped(
        release,
        `The release ${name} is not Karpenter, and is left out.`,
        'It can go under the cluster\'s "addons" or "releases".',
      );
    else if (found)
      draft.refuse(
        release,
        "import/duplicate",
        "This is a second release of Karpenter.",
        "Import one cluster at a time.",
      );
    else found = release;
  }
  if (found === undefined) return false;

  noteRepository(
    draft,
    found,
    documents.flatMap((document) => document.at("repositories").items),
  );
  importRelease(draft, found);
  for (const entry of listAt(draft, found.at("values"))) {
    for (const values of typeof entry.value === "string" ? valuesFile(draft, entry, entry.value, read) : [entry])
      addValues(draft, values);
  }
  for (const entry of listAt(draft, found.at("set"))) importSet(draft, entry);
  return true;
}

function listAt(draft: Draft, piece: Piece): Piece[] {
  if (piece.isGiven && !Array.isArray(piece.value))
    draft.refuse(piece, "import/unreadable-values", "Helmfile takes a list here.", 'Start each entry with "- ".');
  return piece.items;
}

function noteRepository(draft: Draft, release: Piece, repositories: readonly Piece[]): void {
  const chart = release.at("chart");
  const repository = repositories.find((one) => chart.text?.startsWith(`${one.at("name").text}/`));
  const url = repository?.at("url").text;
  if (repository && url !== undefined && !url.includes("://") && repository.at("oci").text !== "true") {
    const message = `${quote(url)} is an OCI registry, and without "oci: true" Helmfile takes it for a chart repository and fails.`;
    draft.changed(
      repository,
      message,
      `Keelson pulls from ${KARPENTER_CHARTS}. To go on using the Helmfile, add "oci: true".`,
    );
  }
  if (!/^(oci:\/\/)?public\.ecr\.aws(\/|$)/.test(url ?? chart.text ?? "")) {
    draft.changed(
      chart,
      `The chart now comes from ${KARPENTER_CHARTS}.`,
      'To keep another source, set "mirrors.charts" at the top of the fleet file.',
    );
  }
}

function importRelease(draft: Draft, release: Piece): void {
  for (const piece of release.walk()) {
    if (!READ_KEYS.includes(String(piece.path[release.path.length])) || !piece.text?.includes("{{")) continue;
    draft.refuse(piece, "import/template", "This is a template, which only Helmfile can fill in.", TEMPLATE_FIX);
  }

  const given = release.at("version");
  const version = (given.text ?? /:(v?\d[^/:]*)$/.exec(release.at("chart").text ?? "")?.[1])?.replace(/^v/, "");
  if (version !== undefined && /^[~^]?0\./.test(version)) {
    draft.changed(
      given,
      `Chart ${version} is from before Karpenter's v1 API and stops at Kubernetes 1.30, so the block takes Keelson's default, ${KARPENTER_VERSION}.`,
      "A running Karpenter must pass through 1.0 first, which converts its stored objects: see its v1 migration guide.",
    );
  } else if (version !== undefined && /^\d+\.\d+\.\d+/.test(version) && isAtLeast(version, "1.0.0"))
    draft.set(["version"], version, given);
  else
    draft.changed(
      given,
      `The release names no exact version, so the block takes Keelson's default, ${KARPENTER_VERSION}.`,
      'Set "version" to the one that runs.',
    );

  const [name, namespace] = [release.at("name"), release.at("namespace")];
  if (namespace.isGiven) draft.set(["namespace"], namespace.value, namespace);
  else
    draft.changed(
      release,
      'The release names no namespace, so the block takes "kube-system".',
      'Set "namespace" if Karpenter runs in another.',
    );
  if (name.text !== "karpenter") {
    draft.changed(
      name,
      `Keelson's release is called "karpenter", not ${quote(name.text ?? "")}.`,
      "Uninstall the old release first, or two controllers will run.",
    );
  }

  const unread = release.keys.filter((key) => !READ_KEYS.includes(key));
  if (unread.length > 0) {
    draft.dropped(
      release.at(unread[0] ?? ""),
      `The release's ${listOf(unread, "and")} cannot be carried over.`,
      'Any chart values in there can go under "values".',
    );
  }
}

function valuesFile(draft: Draft, entry: Piece, name: string, read: Reader): Piece[] {
  if (name.includes("{{")) return [];
  if (name.endsWith(".gotmpl") || name.includes("://")) {
    draft.refuse(
      entry,
      "import/template",
      `${quote(name)} is a template or a remote file, which only Helmfile can read.`,
      TEMPLATE_FIX,
    );
    return [];
  }
  // A file may be called "-", which here is not standard input.
  return read((isAbsolute(name) ? name : join(entry.source.folder, name)).replace(/^-$/, "./-"));
}

/** One of Helm's `--set`s, whose name is a path with `\.` for a dot inside a key. */
function importSet(draft: Draft, entry: Piece): void {
  const name = entry.at("name").text;
  const given = entry.at(entry.keys.includes("values") ? "values" : "value");
  const steps = name?.match(/\[\d{1,3}\]|(\\.|[^.[\\])+/g) ?? [];
  const path = steps.map((step) => (step.startsWith("[") ? Number(step.slice(1, -1)) : step.replace(/\\(.)/g, "$1")));
  const hasGap = path.some((step, index) => {
    const list = draft.get("values", ...path.slice(0, index));
    return typeof step === "number" ? step > (Array.isArray(list) ? list.length : 0) : Array.isArray(list);
  });
  if (typeof path[0] !== "string" || path.length > 32 || hasGap || given.value === undefined || isMap(given.value)) {
    draft.refuse(
      entry,
      "import/unreadable-values",
      "This is not a plain name with a value.",
      'Write it under the release\'s "values" instead.',
    );
    return;
  }
  for (const [index, step] of path.entries()) {
    const list = ["values", ...path.slice(0, index)];
    if (typeof step === "number" && !Array.isArray(draft.get(...list))) draft.set(list, [], entry);
  }
  draft.set(["values", ...path], asHelmTypes(given.value), given);
}

/** Helm types what it is given with `--set`, even if the Helmfile quotes it. */
function asHelmTypes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asHelmTypes);
  return typeof value === "string" && /^(true|false|null|0|-?[1-9]\d{0,14})$/.test(value) ? JSON.parse(value) : value;
}
