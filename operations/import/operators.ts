// The Helm releases other than Karpenter's. One of the catalogue's charts becomes an add-on, and any other a release.
import { addonOfChart } from "../../constructs/addons";
import type { AddonDefinition } from "../../constructs/addons/definition";
import { accountSettingsIn } from "../../constructs/addons/plan";
import { addonSchema } from "../../constructs/addons/settings";
import { isError, quote, stepsTo, unlessEmpty, type AnyMap, type Path } from "../../constructs/core";
import { mapAt } from "../../constructs/core/differences";
import { withoutValue } from "../../constructs/core/maps";
import { chartSource, RELEASE_NAME } from "../../constructs/kubernetes/helm/schema";
import { coerceUntypedScalars } from "../../stacks/fleet/scalars";
import { ImportDraft } from "./draft";
import type { Placeholders } from "./placeholders";
import { chartNameOf, noteUnread, type Release } from "./release";

/** The values that hold the old cluster's name, region or VPC, which the add-on derives from its own cluster. */
const DERIVED = new Map([
  ["aws-load-balancer-controller", ["clusterName", "region", "vpcId"]],
  ["cluster-autoscaler", ["autoDiscovery.clusterName", "awsRegion"]],
  ["aws-ebs-csi-driver", ["controller.k8sTagClusterId", "controller.region"]],
]);
const PLACEHOLDER = /\$\{|\{\{/;

/** Adds `addons` and `releases` to the draft. A release that cannot be read is named, and stops no other. */
export function importOperators(draft: ImportDraft, placeholders: Placeholders, releases: readonly Release[]): void {
  const places = new Map<Release, Path>();
  for (const release of releases) {
    const earlier = draft.problems.length;
    const own = new ImportDraft(draft.key, draft.problems);
    const at = convert(own, release, (path) => draft.get(...path) !== undefined);
    placeholders.review(own, {
      isOwnText: (form) => form !== "braces" && !(form === "template" && release.isTemplate),
    });
    const errors = draft.problems.slice(earlier).filter(isError);
    if (at && errors.length === 0) {
      draft.include(at, own);
      places.set(release, at);
    } else {
      // Its other notes speak of a result that it is not in.
      draft.problems.splice(earlier, Infinity, ...errors);
      draft.forgive(earlier, `The release ${quote(release.name)} is left out.`);
    }
  }
  for (const [release, at] of places) importNeeds(draft, release, at, places);
  const [first, ...others] = [...places.keys()].filter(({ cluster }) => cluster !== undefined);
  const other = others.find(({ cluster }) => cluster !== first?.cluster);
  if (other) {
    const message = `The releases are for several clusters, such as ${quote(first?.cluster)} and ${quote(other.cluster)}, and the result holds them all.`;
    draft.changed(other.piece, message, "Remove those of other clusters.");
  }
}

/** Flux names what a release waits for by `name`, Helmfile as `NAMESPACE/NAME`, and Terraform by its address. */
function importNeeds(draft: ImportDraft, release: Release, at: Path, places: ReadonlyMap<Release, Path>): void {
  const keys = (release.needs?.items ?? []).flatMap((need) => {
    const wanted = (need.text ?? need.at("name").text ?? "").replace(/^.*\/|^\$\{|\}$/g, "");
    const [found, second] = [...places].filter(([other]) => other !== release && other.id === wanted);
    if (found && !second) return found[1].slice(1);
    const message = `The release waits for ${quote(wanted)}, which is not one of the imported add-ons and releases.`;
    draft.changed(need, message, 'Karpenter comes first anyway. Name anything else in "dependsOn".');
    return [];
  });
  if (keys.length > 0) draft.set([...at, "dependsOn"], [...new Set(keys)], release.needs);
}

export function operatorBlocks(draft: ImportDraft): AnyMap {
  const { spelling } = draft.asSource();
  const source = { data: draft.block, folder: ".", spelling: (path: Path) => spelling?.([draft.key, ...path]) };
  return mapAt(coerceUntypedScalars(source, [{ at: [], settings: draft.block }], draft.block).coerced);
}

/** Writes one release's settings, and gives their place in the cluster. */
function convert(draft: ImportDraft, release: Release, isTaken: (path: Path) => boolean): Path | undefined {
  const { piece, chart, version, namespace } = release;
  const refuse = (message: string, fix: string): undefined => void draft.refuse(piece, "import/template", message, fix);
  const chartName = chartNameOf(release);
  if (PLACEHOLDER.test(chart)) return refuse(`Its chart is ${chart}, which has no value.`, "Give it one with --set.");
  if (release.isInGit || chartSource(chart) === "local")
    return refuse(
      `Its chart is the folder ${quote(chart)}.`,
      'Copy that beside the fleet file, and name it under "releases".',
    );

  const source = sourceOf(release);
  const definition = addonOfChart(chartName, source && (source.repository ?? source.chart));
  const name = RELEASE_NAME.test(release.name) ? release.name : chartName;
  if (name !== release.name)
    draft.changed(piece, `${quote(release.name)} is no name for a release, so it is called ${quote(name)}.`);
  // One that needs settings of its own, such as a bucket, stays a release: its values have them already.
  const isAddon = definition && !isTaken(["addons", definition.name]) && addonSchema(definition).safeParse({}).success;
  const place = isAddon ? ["addons", definition.name] : ["releases", name];
  if (!RELEASE_NAME.test(name) || isTaken(place) || (!isAddon && isTaken(["addons", name])))
    return refuse("Another release has this name, or it has none.", "Import one cluster at a time.");

  draft.set([], {}, piece);
  if (!isAddon) {
    const address = source ?? (definition && { repository: definition.chart.repository, chart: chartName });
    if (!address)
      return refuse(
        `The files do not say where the chart ${quote(chart)} comes from.`,
        "Import the file that declares its repository too.",
      );
    draft.set(["chart"], address.chart);
    draft.set(["repository"], address.repository);
  } else if (name !== definition.name) draft.set(["releaseName"], name);
  if (source === undefined)
    draft.changed(
      piece,
      `The files do not name this chart's repository, so it is taken to be ${definition?.chart.repository}.`,
    );

  const given = version.text ?? /:(v?\d[^/:]*)$/.exec(chart)?.[1];
  if (!isAddon || /^v?\d+\.\d+\.\d+(-|\+|$)|\$\{|\{\{/.test(given ?? "")) draft.set(["version"], given, version);
  else
    draft.changed(
      version,
      `The release names no exact version, so it gets ${definition.chart.version}.`,
      'Set "version" to the one that runs.',
    );
  if (namespace.isGiven) draft.set(["namespace"], namespace.text, namespace);
  else
    draft.changed(
      piece,
      `The release names no namespace, so it gets ${quote(isAddon ? definition.namespace : "default")}.`,
      'Set "namespace" if it runs in another.',
    );

  release.addValues(draft);
  noteUnread(draft, release);
  if (isAddon) sortAddonValues(draft, release, definition);
  draft.set(["values"], unlessEmpty(mapAt(draft.get("values"))));
  return place;
}

/** The chart's place as a fleet file writes it, if the files say. */
function sourceOf(release: Release): { chart: string; repository?: string } | undefined {
  const [{ chart, repository }, name] = [release, chartNameOf(release)];
  if (chartSource(chart) === "archive") return { chart };
  const address = chartSource(chart) === "oci" ? chart.replace(/\/[^/]+\/?$/, "") : repository?.replace(/\/$/, "");
  if (address === undefined) return undefined;
  // Helmfile and Argo CD write a registry without its scheme, and may have a part of its path in the chart's name.
  const base = address.includes("://") ? address : `oci://${address}`;
  const folders = chartSource(chart) === "oci" ? [] : chart.split("/").slice(0, -1);
  return { chart: name, repository: [base, ...folders].join("/") };
}

/** Moves the values that wire the service account to the add-on's own keys, which its role follows. */
function sortAddonValues(draft: ImportDraft, { piece }: Release, definition: AddonDefinition): void {
  const drop = (path: Path): void => draft.set(["values"], withoutValue(mapAt(draft.get("values")), path));
  for (const key of DERIVED.get(definition.name) ?? []) {
    const path = stepsTo(key);
    if (!draft.get("values", ...path)) continue;
    draft.changed(draft.originOf(["values", ...path]), `${key} is left out: the add-on gets that of its own cluster.`);
    drop(path);
  }
  const moved = accountSettingsIn(definition, draft.get("values"), "eks");
  for (const { from, to, value } of moved) draft.set(to, value, draft.originOf(["values", ...from]));
  for (const { from } of moved) drop(from);
  draft.changed(
    piece,
    "This release is now an add-on. Keelson adds its own values below yours, and a role if it needs one and names none.",
    'To install the chart with your values alone, move it to "releases".',
  );
}
