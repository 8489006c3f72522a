// Karpenter's Helm release, whichever tool declares it.
import { isMap } from "../../constructs/core/maps";
import { quote } from "../../constructs/core/wording";
import { isAtLeast, KARPENTER_CHARTS, KARPENTER_VERSION } from "../../constructs/karpenter/versions";
import { setPath } from "../../constructs/kubernetes/helm/schema";
import type { Draft } from "./draft";
import type { Piece } from "./piece";

export interface Release {
  readonly piece: Piece;
  readonly name: string;
  /** The chart's name, path or address. */
  readonly chart: string;
  /** Where the chart comes from, if the files say. */
  readonly repository?: string;
  readonly version: Piece;
  readonly namespace: Piece;
  /** Adds its values to the draft, in the order in which its tool merges them. */
  readonly addValues: () => void;
}

/** Imports the one release of Karpenter among these, and gives whether there was one. */
export function importReleases(draft: Draft, releases: readonly Release[]): boolean {
  let found: Release | undefined;
  for (const release of releases) {
    const { piece } = release;
    const chart = /([^/:]*)(:[^/]*)?\/?$/.exec(release.chart.slice(-200))?.[1];
    const name = quote(release.name);
    if (chart === "karpenter-crd")
      draft.changed(piece, `The release ${name} is left out: Keelson installs Karpenter's CRDs itself.`);
    else if (chart !== "karpenter")
      draft.dropped(
        piece,
        `The release ${name} is not Karpenter, and is left out.`,
        'It can go under the cluster\'s "addons" or "releases".',
      );
    else if (found)
      draft.refuse(
        piece,
        "import/duplicate",
        "This is a second release of Karpenter.",
        "Import one cluster at a time.",
      );
    else found = release;
  }
  if (found === undefined) return false;
  importRelease(draft, found);
  found.addValues();
  return true;
}

function importRelease(draft: Draft, { piece, name, chart, repository, version: given, namespace }: Release): void {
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

/** One of Helm's `--set`s, whose name is a path with `\.` for a dot inside a key. */
export function importSet(draft: Draft, entry: Piece, isText = false): void {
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
  draft.set(["values", ...path], isText ? given.text : asHelmTypes(given.value), given);
}

/** Helm types what it is given with `--set`, even if the Helmfile quotes it. */
function asHelmTypes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asHelmTypes);
  return typeof value === "string" && /^(true|false|null|0|-?[1-9]\d{0,14})$/.test(value) ? JSON.parse(value) : value;
}
