// What a change of a chart or of its values does to the chart's objects. Helm renders each side as its stack states it.
import { resolve } from "node:path";
import { differences, isSame, listAt, mapAt } from "../../constructs/core/differences";
import {
  getOrInsert,
  groupBy,
  isMap,
  mapLeaves,
  mapText,
  valueAt,
  withValue,
  type AnyMap,
} from "../../constructs/core/maps";
import { MASK, secretsIn } from "../../constructs/core/masking";
import { UNKNOWN_TEXT } from "../../constructs/core/tokens";
import { count, some } from "../../constructs/core/wording";
import { rendererFor, type HelmRenderer } from "../../constructs/kubernetes/helm/renderer";
import type {
  Capabilities,
  RenderedObject,
  Rendering,
  Unrendered,
} from "../../constructs/kubernetes/objects/inventory";
import { RESTARTS, type StoredObject } from "../../constructs/kubernetes/resource-types";
import { movedTo } from "../../constructs/terraform/read/configuration";
import type { StackReader } from "../../constructs/terraform/read/stack";
import { hasUnknown, knownParts, shown, unknown } from "../../constructs/terraform/read/unknown";
import { withHazards, type Change, type ResourceFinding } from "./change";
import { asObjects, labelOf, objectFindings, objectsOf } from "./objects";
import { argoCdObjects, ARGO_CD, folderOf, opened, sealSecrets } from "./terraform/documents";
import type { StackComparison } from "./terraform/stack";

/** A `helm_release`, or an Argo CD Application that installs a chart. */
interface ChartRelease {
  readonly address: string;
  /** The Application. */
  readonly object?: string;
  readonly name: string;
  readonly namespace: string;
  readonly source: { chart: string; repository?: string; version?: string; skipCrds: boolean };
  /** It is no map where Keelson cannot put the values together. */
  readonly values: unknown;
}

/** A stack before or after the change. */
interface StackSide {
  readonly reader: StackReader;
  readonly releases: readonly ChartRelease[];
  readonly kubernetesVersion?: string;
}

interface Look {
  readonly objects: readonly (StoredObject & { readonly isLeftBehind: boolean })[];
  readonly error?: string;
  readonly unrendered?: Unrendered;
}

const WHY_NOT: Record<Unrendered, string> = {
  "not-pulled": 'it is not at hand. Run "keelson pull --base REF".',
  "no-helm": "helm is not on the PATH, or does not run.",
  "unknown-values": "its objects depend on what only Terraform or the cluster knows.",
};
const PARTLY_UNKNOWN = "A value that only Terraform knows changes too, which may do more.";
const CRD = "CustomResourceDefinition";
const GENERATED = "(generated)";
/** A new version changes these on every object. */
const VERSION_LABELS = ["helm.sh/chart", "app.kubernetes.io/version", "chart", "version"];

export class ChartReview {
  private readonly renderer: HelmRenderer;
  private readonly looks = new Map<string, Look>();

  /** Both sides' charts are those that were pulled for the new fleet file, in `folder`. */
  constructor(folder: string) {
    this.renderer = rendererFor(folder);
  }

  /** A stack's changes, with those inside its charts. `infra` is the stack that makes its cluster. */
  extend(comparison: StackComparison, infra?: StackComparison): Change[] {
    const [from, to] = [sideOf(comparison.old, infra?.old), sideOf(comparison.reader, infra?.reader)];
    const own = groupBy(comparison.changes(), ({ address, object }) => `${address} ${object}`);
    return [...own.values()].flatMap((group): Change[] => {
      const [first, ...rest] = group;
      const { stack, address, object } = first;
      const old = from.releases.find(
        (one) => movedTo(one.address, to.reader.configuration) === address && one.object === object,
      );
      const fresh = to.releases.find((one) => one.address === address && one.object === object);
      const isForgotten = !fresh && group.every(({ effect }) => effect === "update");
      if (isForgotten || isSame(old && { ...old, address }, fresh)) return group;
      const isUpgrade = old?.name === fresh?.name && old?.namespace === fresh?.namespace;
      const { chart, fails, findings } = this.compare(old && this.look(old, from), fresh && this.look(fresh, to), {
        isUpgrade,
        deliveredBy: object === undefined ? "Helm" : "Argo CD, if it prunes,",
      });
      const isPartlyUnknown = differences(old?.values, fresh?.values).some(
        ({ before, after }) => hasUnknown(before) && hasUnknown(after),
      );
      const masked = withoutSecretsOf([old?.values, fresh?.values]);
      return [
        withHazards({ ...first, chart: masked(chart) + (isPartlyUnknown ? ` ${PARTLY_UNKNOWN}` : "") }, { fails }),
        ...rest,
        ...findings.map((one) => ({ stack, address, ...one, before: masked(one.before), after: masked(one.after) })),
      ];
    });
  }

  private compare(
    old: Look | undefined,
    fresh: Look | undefined,
    { isUpgrade, deliveredBy }: { isUpgrade: boolean; deliveredBy: string },
  ): { chart: string; fails?: string; findings: ResourceFinding[] } {
    const blind = [fresh, old].find((look) => look?.unrendered ?? look?.error);
    if (blind) {
      const which = blind === old && fresh ? "old chart" : "chart";
      const why = blind.unrendered ? WHY_NOT[blind.unrendered] : "Helm refuses to render it.";
      return { chart: `Keelson could not look into the ${which}, because ${why}`, fails: fresh?.error, findings: [] };
    }
    const [olds, freshes] = [old?.objects ?? [], fresh?.objects ?? []];
    const between = (a: Look["objects"], b: Look["objects"]): ResourceFinding[] =>
      objectFindings(
        a.filter((one) => !one.isLeftBehind || b.some((twin) => labelOf(twin) === labelOf(one))),
        b,
        () => b,
        deliveredBy,
      );
    if (isUpgrade) {
      const findings = withCrdsFolded(between(olds, freshes));
      return { chart: summaryOf(findings, olds, freshes), findings };
    }
    // The whole release is added or removed. Only its volume claims and its risky objects get findings of their own.
    const claims = between(olds, []).filter(({ type }) => type === "PersistentVolumeClaim");
    const sentences = [
      old && `The old release has ${count(olds.length, "object")}.`,
      fresh && `It installs ${count(freshes.length, "object")}. ${imagesOf([], freshes)}`.trim(),
    ];
    const findings = [...(deliveredBy === "Helm" ? claims : []), ...between([], freshes).filter(({ risk }) => risk)];
    return { chart: sentences.filter(Boolean).join(" "), findings };
  }

  private look(release: ChartRelease, side: StackSide): Look {
    const first = this.render(release, side, []);
    // Whether the chart tests for a custom API. It makes a ServiceMonitor, for example, only if another release has
    // installed that CRD.
    const asksForCustom = first.askedFor?.some(
      (api) => (/\..*\//.test(api) && !/\.k8s\.io\/|openshift/.test(api)) || api.startsWith("gateway."),
    );
    const apis = asksForCustom ? this.kindsBeside(release, side) : [];
    const key = JSON.stringify([{ ...release, address: undefined }, side.kubernetesVersion, apis]);
    return getOrInsert(this.looks, key, () => {
      const { objects, errors, unrendered } = apis.length > 0 ? this.render(release, side, apis) : first;
      if (objects === undefined) return { objects: [], unrendered, error: errors?.[0]?.message };
      // Whatever differs between two renderings with the same input is generated, such as certificates and passwords.
      const again = this.render(release, side, apis, true).objects ?? objects;
      const stored = objects.flatMap((one, index) =>
        asObjects([comparableBody(one, again[index] ?? one)], release.namespace).map((object) => ({
          ...object,
          isLeftBehind: isLeftBehind(one),
        })),
      );
      return { objects: stored };
    });
  }

  /** The custom kinds that the stack's other releases define, as `group/version/Kind`. */
  private kindsBeside(release: ChartRelease, side: StackSide): string[] {
    const rendered = side.releases
      .filter((other) => other !== release)
      .flatMap((other) => this.render(other, side, []).objects?.map(({ object }) => object) ?? []);
    const plain = side.reader
      .resources("helm_release")
      .flatMap((block) => objectsOf(opened(block.type, side.reader.attributes(block))));
    return [...rendered, ...plain.map(({ body }) => body)]
      .filter(({ kind }) => kind === CRD)
      .map((crd) => mapAt(crd, "spec"))
      .flatMap(({ group, names, versions }) =>
        listAt(versions).map((version) => [group, mapAt(version).name, mapAt(names).kind].join("/")),
      )
      .sort();
  }

  private render(
    { name, namespace, source, values }: ChartRelease,
    side: StackSide,
    apis: string[],
    fresh = false,
  ): Rendering {
    if (!isMap(values) || hasUnknown([name, namespace, source])) return { unrendered: "unknown-values" };
    let ownValues: unknown = {};
    mapLeaves(values, (leaf, path) => {
      if (hasUnknown(leaf) && String(leaf).includes("var.")) ownValues = withValue(ownValues, path, true);
    });
    const isLocal = source.repository === undefined && source.chart.startsWith(".");
    const chart = isLocal ? resolve(folderOf(side.reader.configuration.json), source.chart) : source.chart;
    const capabilities: Capabilities = { kubernetesVersion: side.kubernetesVersion, apis, mayServe: () => true };
    const tokens = mapText(values, (text) => knownParts(text).join(UNKNOWN_TEXT)) as AnyMap;
    const installed = { name, namespace, values: tokens, chart: { ...source, chart, ownValues: mapAt(ownValues) } };
    return this.renderer.render(installed, () => capabilities, { fresh });
  }
}

function sideOf(reader: StackReader, infra = reader): StackSide {
  const [version] = infra.resources("aws_eks_cluster").map((block) => infra.attributes(block).version);
  const isKnown = typeof version === "string" && !hasUnknown(version);
  return { reader, releases: releasesOf(reader), kubernetesVersion: isKnown ? version : undefined };
}

function releasesOf(reader: StackReader): ChartRelease[] {
  const text = (value: unknown): string | undefined => (value === undefined ? undefined : String(value));
  const releases = reader.resources("helm_release").flatMap((block): ChartRelease[] => {
    const { address } = block;
    const all = opened(block.type, reader.attributes(block));
    const chart = String(all.chart);
    if (chart.startsWith("./assets/keelson-"))
      return objectsOf(all).flatMap((object) => applicationOf(address, object));
    const isOpaque = Object.keys(all).some((key) => /^(set(_list|_sensitive|_wo)?|postrender)$/.test(key));
    const source = {
      chart,
      repository: text(all.repository),
      version: text(all.version),
      skipCrds: all.skip_crds === true,
    };
    const place = { name: String(all.name), namespace: text(all.namespace) ?? "default" };
    return [{ address, object: undefined, ...place, source, values: isOpaque ? undefined : (all.values ?? {}) }];
  });
  return [...releases, ...argoCdObjects(reader.configuration.json).flatMap((object) => applicationOf(ARGO_CD, object))];
}

function applicationOf(address: string, application: StoredObject): ChartRelease[] {
  const { repoURL, chart, targetRevision, helm } = mapAt(application.body, "spec", "source");
  if (application.type !== "Application.argoproj.io" || typeof chart !== "string") return [];
  const { releaseName = application.name, skipCrds, values, valuesObject = values ?? {}, ...others } = mapAt(helm);
  // Argo CD writes an OCI registry without its scheme.
  const repository = String(repoURL).includes("://") ? String(repoURL) : `oci://${String(repoURL)}`;
  return [
    {
      address,
      object: labelOf(application),
      name: String(releaseName),
      namespace: String(valueAt(application.body, ["spec", "destination", "namespace"]) ?? "default"),
      source: { chart, repository, version: String(targetRevision), skipCrds: skipCrds === true },
      values: Object.keys(others).length > 0 ? undefined : valuesObject,
    },
  ];
}

/**
 * An object without the differences that are no change: generated values, the chart's version, and what the API server
 * drops or defaults.
 */
function comparableBody({ object }: RenderedObject, again: RenderedObject): AnyMap {
  const stable = mapLeaves(object, (leaf, path) => withoutGenerated(leaf, valueAt(again.object, path)));
  const unlabelled = VERSION_LABELS.reduce(
    (rest, key) => withValue(rest, ["metadata", "labels", key], undefined),
    stable,
  );
  const body = JSON.parse(JSON.stringify(unlabelled), (key, value: unknown) => {
    if (value === null || (/^(labels|annotations)$/.test(key) && isMap(value) && Object.keys(value).length === 0))
      return undefined;
    if (key === "volumeClaimTemplates" && Array.isArray(value)) return value.map(bareClaim);
    return typeof value === "string" ? value.replaceAll(UNKNOWN_TEXT, unknown()) : value;
  }) as AnyMap;
  // Nothing in a CRD's long schema is secret.
  return object.kind === CRD ? body : sealSecrets(body);
}

/** Line by line, so that one generated key does not hide the rest of a configuration file. */
function withoutGenerated(value: unknown, again: unknown): unknown {
  if (value === again) return value;
  const [lines, others] = [String(value).split("\n"), new Set(String(again).split("\n"))];
  return (
    lines
      .map((line) => (others.has(line) ? line : GENERATED))
      .filter((line, index, all) => line !== GENERATED || all[index - 1] !== GENERATED)
      .join("\n")
      // Two certificates made in the same second share some lines by chance, so the whole PEM block counts as
      // generated.
      .replace(/-----BEGIN [^]*?-----END [^-]*-----/g, (pem) => (pem.includes(GENERATED) ? GENERATED : pem))
  );
}

function bareClaim(claim: unknown): AnyMap {
  return { metadata: mapAt(claim, "metadata"), spec: { volumeMode: "Filesystem", ...mapAt(claim, "spec") } };
}

/** Helm deletes neither a hook nor a CRD of the `crds` folder when the chart drops it. */
function isLeftBehind({ object, isInCrdsFolder }: RenderedObject): boolean {
  return isInCrdsFolder === true || "helm.sh/hook" in mapAt(object, "metadata", "annotations");
}

/** A CRD's schema may change in hundreds of places, which no one reads. */
function withCrdsFolded(findings: readonly ResourceFinding[]): ResourceFinding[] {
  const isRoutine = ({ type, fails, risk }: ResourceFinding): boolean =>
    type?.startsWith(`${CRD}.`) === true && !fails && !risk;
  const folded = [...groupBy(findings.filter(isRoutine), ({ object }) => object).values()].map(([first]) => {
    const { type, object, effect, before, after } = first;
    if (effect === "update") return { type, object, effect, path: `${object}.spec`, why: "The definition changes." };
    const [from, to] = [before, after].map((body) => body && withValue(body, ["spec", "versions"], undefined));
    return { ...first, before: from, after: to };
  });
  return [...findings.filter((one) => !isRoutine(one)), ...folded];
}

function summaryOf(
  findings: readonly ResourceFinding[],
  olds: readonly StoredObject[],
  freshes: readonly StoredObject[],
): string {
  if (findings.length === 0) return "No object changes, generated values aside.";
  const objects = (keep: (finding: ResourceFinding) => boolean): string[] => [
    ...new Set(findings.filter(keep).map(({ object }) => String(object))),
  ];
  const isWhole = ({ effect }: ResourceFinding): boolean => effect === "create" || effect === "destroy";
  const amounts = Object.entries({
    added: objects(({ effect }) => effect === "create"),
    removed: objects(({ effect }) => effect === "destroy"),
    changed: objects((finding) => !isWhole(finding)),
  }).flatMap(([what, all]) => (all.length > 0 ? `${all.length} ${what}` : []));
  const restarted = objects(({ why }) => why === RESTARTS);
  return [
    `Objects: ${amounts.join(", ")}.`,
    imagesOf(olds, freshes),
    restarted.length > 0 && `Restarts ${some(restarted)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The images that are new, each after the tag that it had. */
function imagesOf(olds: readonly StoredObject[], freshes: readonly StoredObject[]): string {
  const [before = [], after = []] = [olds, freshes].map((objects) => {
    const images = new Set<string>();
    for (const { body } of objects.filter(({ kind }) => kind !== CRD))
      mapLeaves(body, (leaf, path) => path.at(-1) === "image" && typeof leaf === "string" && images.add(leaf));
    return [...images];
  });
  const nameOf = (image: string): string => image.replace(/(:[^/:@]+)?(@.*)?$/, "");
  const short = (image: string): string => image.replace(/(?<=@sha256:\w{12})\w+/, "");
  const changed = after
    .filter((image) => !before.includes(image))
    .map((image) => {
      const old = before.find((one) => nameOf(one) === nameOf(image) && !after.includes(one));
      return old ? `${short(old)} → ${short(image).slice(nameOf(image).length + 1) || "latest"}` : short(image);
    });
  return changed.length > 0 ? `Images: ${some(changed, 6)}.` : "";
}

/** A chart may copy a secret value to any place, under any name. */
function withoutSecretsOf(values: unknown): <Value>(value: Value) => Value {
  const secrets = secretsIn(shown(values))
    .filter(({ length }) => length > 3)
    .flatMap((text) => [text, Buffer.from(text).toString("base64")]);
  const hide = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
  return <Value>(value: Value) => mapText(value, hide) as Value;
}
