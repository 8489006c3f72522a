// A Helm release, whichever tool declares it, and Karpenter's with its chart's values.
import { mapAt } from "../../constructs/core/differences";
import { isMap, mergeValues, unlessEmpty, valueAt, type AnyMap } from "../../constructs/core/maps";
import { formatPath, type Path } from "../../constructs/core/problem";
import { listOf, quote, nearest } from "../../constructs/core/wording";
import { karpenterValueNames } from "../../constructs/karpenter/values";
import { convertChartValues } from "../../constructs/karpenter/chart-values";
import { isAtLeast, KARPENTER_CHARTS, KARPENTER_VERSION } from "../../constructs/karpenter/versions";
import { setPath } from "../../constructs/kubernetes/helm/schema";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";

export interface Release {
  readonly piece: SourceNode;
  readonly name: string;
  /** What another release's `needs` calls it. */
  readonly id?: string;
  /** The list of what must be installed first. */
  readonly needs?: SourceNode;
  /** The cluster that it is for, if its tool serves several. */
  readonly cluster?: string;
  /** The chart's name, path or address. */
  readonly chart: string;
  /** Where the chart comes from, if the files say. */
  readonly repository?: string;
  readonly version: SourceNode;
  readonly namespace: SourceNode;
  /** Whether the chart is a folder of a git repository. */
  readonly isInGit?: boolean;
  /** Whether its tool would fill `{{ }}` in its values. */
  readonly isTemplate?: boolean;
  /** Its settings that import does not read. */
  readonly unread: readonly SourceNode[];
  /** Adds its values to a draft, in the order in which its tool merges them. */
  readonly addValues: (draft: ImportDraft) => void;
}

/** The settings that say when and how a tool installs a release, and not what. */
const PROCEDURE =
  /^(interval|timeout|install|upgrade|rollback|uninstall|test|driftDetection|project|syncPolicy|ignoreDifferences|revisionHistoryLimit|labels|needs|atomic|wait|wait_?for_?jobs|create_?namespace|cleanup_?on_?fail|max_?history|historyMax|depends_?on|provider)$/i;

/** The settings of a map other than these. */
export function otherThan(piece: SourceNode, keys: string): SourceNode[] {
  return piece.keys.filter((key) => !keys.split(" ").includes(key)).map((key) => piece.at(key));
}

export function isSet({ value }: SourceNode): boolean {
  return !["null", "[]", "{}", '""', undefined].includes(JSON.stringify(value));
}

export function noteUnread(draft: ImportDraft, { unread }: Pick<Release, "unread">): void {
  const given = unread.filter(isSet);
  const isProcedure = (piece: SourceNode): boolean =>
    PROCEDURE.test(String(piece.path.at(-1))) &&
    piece.at("crds").text !== "Skip" &&
    piece.at("skipCRDs").value !== true;
  const [procedure, lost] = [given.filter(isProcedure), given.filter((piece) => !isProcedure(piece))];
  const names = (pieces: SourceNode[]): string =>
    listOf(
      pieces.map(({ path }) => String(path.at(-1))),
      "and",
    );
  if (procedure[0])
    draft.changed(
      procedure[0],
      `Keelson orders, installs and upgrades releases in its own way, without ${names(procedure)}.`,
    );
  if (lost[0]) {
    const fix = 'Any chart values in there can go under "values", each secret as { $variable: NAME }.';
    draft.dropped(lost[0], `The release's ${names(lost)} cannot be carried over.`, fix);
  }
}

export function chartNameOf({ chart }: Release): string {
  return /([^/:]*)(:[^/]*)?\/?$/.exec(chart.slice(-200))?.[1] ?? "";
}

export function isKarpenterRelease(release: Release): boolean {
  return /^karpenter(-crd)?$/.test(chartNameOf(release));
}

/** Imports the one release of the controller among Karpenter's, and gives whether there was one. */
export function importReleases(draft: ImportDraft, releases: readonly Release[]): boolean {
  const [found, second] = releases.filter((release) => chartNameOf(release) === "karpenter");
  for (const { piece, name } of releases.filter((release) => chartNameOf(release) === "karpenter-crd"))
    draft.changed(piece, `The release ${quote(name)} is left out: Keelson installs Karpenter's CRDs itself.`);
  if (second)
    draft.refuse(
      second.piece,
      "import/duplicate",
      "This is a second release of Karpenter.",
      "Import one cluster at a time.",
    );
  if (found === undefined) return false;
  importRelease(draft, found);
  found.addValues(draft);
  noteUnread(draft, { unread: found.unread.concat(found.needs ?? []) });
  return true;
}

function importRelease(
  draft: ImportDraft,
  { piece, name, chart, repository, version: given, namespace }: Release,
): void {
  if (!/^(oci:\/\/)?public\.ecr\.aws(\/|$)/.test(repository ?? chart)) {
    draft.changed(
      piece,
      `The chart now comes from ${KARPENTER_CHARTS}.`,
      'To keep another source, set "mirrors.charts" at the top of the fleet file.',
    );
  }

  const version = (given.text ?? /:(v?\d[^/:]*)$/.exec(chart)?.[1])?.replace(/^v/, "");
  // A placeholder is kept, to be refused with the others.
  const isPlaceholder = /\$|\{\{|<[A-Za-z]/.test(version ?? "");
  if (version !== undefined && /^[~^]?0\./.test(version)) {
    draft.changed(
      given,
      `Chart ${version} is from before Karpenter's v1 API and stops at Kubernetes 1.30, so the block takes Keelson's default, ${KARPENTER_VERSION}.`,
      "A running Karpenter must pass through 1.0 first, which converts its stored objects: see its v1 migration guide.",
    );
  } else if (
    version !== undefined &&
    (isPlaceholder || (/^\d+\.\d+\.\d+/.test(version) && isAtLeast(version, "1.0.0")))
  )
    draft.set(["version"], version, given);
  else
    draft.changed(
      given,
      `The release names no exact version, so the block takes Keelson's default, ${KARPENTER_VERSION}.`,
      'Set "version" to the one that runs.',
    );

  if (namespace.isGiven) draft.set(["namespace"], namespace.value, namespace);
  else
    draft.changed(
      piece,
      'The release names no namespace, so the block takes "kube-system".',
      'Set "namespace" if Karpenter runs in another.',
    );
  if (name !== "karpenter") {
    draft.changed(
      piece,
      `Keelson's release is called "karpenter", not ${quote(name)}.`,
      "Uninstall the old release first, or two controllers will run.",
    );
  }
}

interface SetOptions {
  /** As in the Helm provider: `string` for `--set-string`, and `literal` for `--set-literal`. */
  readonly type?: string;
  /** Whether `{a,b}` reaches Helm as a list. Helmfile escapes it. */
  readonly hasLists?: boolean;
}

/** One of Helm's `--set`s, whose name is a path with `\.` for a dot inside a key. */
export function importSet(draft: ImportDraft, entry: SourceNode, options: SetOptions = {}): void {
  const name = entry.at("name").text;
  const given = entry.at(entry.keys.includes("values") ? "values" : "value");
  const path = setPath(name ?? "");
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
  draft.set(["values", ...path], asHelmReads(given, options), given);
}

/** Helm unescapes and types what it is given with `--set`, even if the file quotes it (its pkg/strvals). */
function asHelmReads(piece: SourceNode, { type, hasLists = true }: SetOptions): unknown {
  const { value, text } = piece;
  if (Array.isArray(value)) return piece.items.map((item) => asHelmReads(item, { type, hasLists: false }));
  if (type === "literal") return text;
  if (text === undefined || (typeof value !== "string" && type !== "string")) return value;
  const scalar = (escaped: string): unknown => {
    const plain = escaped.replace(/\\([^])/g, "$1");
    const isTyped = type !== "string" && /^(true|false|null|0|-?[1-9]\d{0,14})$/i.test(plain);
    return isTyped ? JSON.parse(plain.toLowerCase()) : plain;
  };
  const list = hasLists ? /^\{(?!\{)([^]*)\}$/.exec(text)?.[1] : undefined;
  return list === undefined ? scalar(text) : list.split(/(?<!\\),/).map(scalar);
}

export const CHART_KEYS = (karpenterValueNames().sections[""] ?? "").split(" ");

/** The first line of `helm get values`, which reads as a key with no value. */
const HELM_HEADING = /^(USER-SUPPLIED|COMPUTED) VALUES$/;

export function isChartValues(document: SourceNode): boolean {
  return document.keys.some((key) => [...CHART_KEYS, "logConfig", "webhook"].includes(key) || HELM_HEADING.test(key));
}

/** Merges one more layer of values, as Helm would. */
export function addValues(draft: ImportDraft, layer: SourceNode): void {
  if (!isMap(layer.value)) {
    draft.refuse(
      layer,
      "import/unreadable-values",
      "Chart values are a map, and this is none.",
      "Correct or remove it.",
    );
    return;
  }
  const values = Object.fromEntries(Object.entries(layer.value).filter(([key]) => !HELM_HEADING.test(key)));
  draft.set(["values"], mergeValues(draft.get("values") as AnyMap | undefined, values), layer);
}

export function sortValues(draft: ImportDraft, { isFromRelease }: { isFromRelease: boolean }): void {
  const originOf = (path: Path): SourceNode | undefined => draft.originOf(["values", ...path]);
  const whole = originOf([]);
  const tag = draft.originOf(["values", "controller", "image", "tag"]);
  const [, pinned] = /^v?(1\.\d+\.\d+)$/.exec(tag?.text ?? "") ?? [];
  if (tag && pinned && draft.get("version") === undefined) {
    draft.set(["version"], pinned, tag);
    draft.changed(tag, `The chart's version is taken from this tag, so that the CRDs fit the controller.`);
  } else if (!isFromRelease) {
    draft.changed(
      whole,
      `Values do not tell the chart's version, so the block takes Keelson's default, ${KARPENTER_VERSION}.`,
      'Set "version" and "namespace" to those of the Karpenter that runs.',
    );
  }

  const { keys, values, clusterName, roleArn, notes } = convertChartValues(
    mapAt(draft.get("values")),
    draft.get("version") as string | undefined,
  );
  draft.set(["values"], unlessEmpty(values));
  for (const { from, to, isLost, message, fix } of notes) {
    if (to && valueAt(values, to) !== undefined) draft.set(["values", ...to], valueAt(values, to), originOf(from));
    draft[isLost ? "dropped" : "changed"](originOf(from), message, fix);
  }
  for (const [key, { value, from }] of Object.entries(keys)) draft.set([key], value, originOf(from));

  if (clusterName) {
    const piece = originOf(clusterName.from);
    draft.changed(
      piece,
      "settings.clusterName is left out: the chart gets the name of the cluster that the block stands under.",
      `Put the block under ${formatPath(["clusters", piece?.text ?? ""])}.`,
    );
  }

  if (keys.interruptionQueue) {
    draft.changed(
      originOf(keys.interruptionQueue.from),
      "The queue is now named by interruptionQueue. It and its event rules stay yours to manage.",
      "Remove the key to have Keelson make them.",
    );
  } else
    draft.changed(
      whole,
      "The values name no interruption queue, and Keelson makes one.",
      'Write "interruptionQueue: false" to do without.',
    );

  if (roleArn) {
    const piece = originOf(roleArn.from);
    const name = piece?.text?.split("/").at(-1);
    draft.set(["identity"], "irsa", piece);
    draft.set(["controllerRoleName"], name ?? roleArn.value, piece);
    draft.changed(
      piece,
      `The annotation is now "identity: irsa", with ${quote(name ?? "")} as controllerRoleName. Keelson makes that role.`,
      "While the old role exists, import it into the stack, or remove controllerRoleName to get a new one beside it.",
    );
  }

  for (const piece of new SourceNode({ data: values, folder: "." }).walk()) {
    const [section, key] = [piece.path.slice(0, -1).join("."), String(piece.path.at(-1))];
    const names = valueAt(karpenterValueNames().sections, [section]);
    // Elsewhere, the chart may pass a key on that its values file lacks.
    if (piece.path.length === 0 || !/^(settings)?$/.test(section) || key === "webhook") continue;
    const known = String(names).trim().split(/\s+/);
    if (known.includes(key)) continue;
    const meant = nearest(key, known) ?? known.find((name) => key.startsWith(name));
    draft.report(originOf(piece.path), {
      rule: "import/unknown-value",
      severity: "warning",
      message: `Karpenter's chart has no value ${quote(piece.path.join("."))}. It is kept under "values", where Helm will ignore it.`,
      fix: meant ? `Did you mean ${quote(meant)}?` : "Remove it.",
    });
  }
}
