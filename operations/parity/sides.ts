import { identityOf } from "../../constructs/addons/identity";
import { isAddon } from "../../constructs/addons/installable";
import { serviceAccountOf } from "../../constructs/addons/plan";
import { isSame, mapAt, walk, type Splitter } from "../../constructs/core/differences";
import { isMap, mapText, mapValues, mergeValues, valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import { maskSecrets } from "../../constructs/core/masking";
import { shortHash } from "../../constructs/core/names";
import type { Path } from "../../constructs/core/problem";
import { isKarpenter } from "../../constructs/karpenter/installable";
import { nodePoolObject } from "../../constructs/karpenter/node-pools/objects";
import type { Installable } from "../../constructs/kubernetes/installable";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { realName, type ResolvedFleetCluster } from "../../stacks/fleet/cluster-kind";
import { asWritten } from "../../stacks/fleet/intrinsics";
import { isInChartValues } from "../../stacks/fleet/profiles";
import { resolveFleetCluster, type ClusterSpec } from "../../stacks/kinds";
import type { Api } from "../live/api";
import { liveReleases } from "../live/helm";
import { field, namespacedName, TYPES, type LiveObject } from "../live/objects";

// Two clusters' settings after profiles and defaults, and where they differ.

/** A cluster's settings after profiles and defaults, with variables as the file spells them. What is deployed is compared, not where or when. */
export function settingsOf(cluster: CheckedCluster): Side {
  const spell = (value: unknown): unknown => {
    const form = asWritten(value);
    if (form !== undefined) return form;
    if (Array.isArray(value)) return value.map(spell);
    return isMap(value) ? mapValues(value, spell) : value;
  };
  const { waivers, backend, wave, production, name, ...settings } = { name: "", ...cluster.spec };
  const implied = impliedBy(resolveFleetCluster(cluster));
  return {
    key: cluster.name,
    name: realName(cluster),
    settings: spell(settings) as AnyMap,
    implied: spell(implied) as AnyMap,
  };
}

/** What the settings that a cluster leaves out come to. */
function impliedBy({ spec, resolved: { platform, installed } }: ResolvedFleetCluster<ClusterSpec>): AnyMap {
  const own = {
    existing: platform.existing,
    ...(spec.kind === "kubernetes" && { context: platform.name }),
    ...("nodeGroups" in spec && { nodeGroups: mapValues(spec.nodeGroups, ({ min }) => ({ desired: min })) }),
    ...(spec.kind === "gke" && {
      nodePools: mapValues(spec.nodePools, ({ autoscaling }) => ({ autoscaling: { initial: autoscaling?.min } })),
    }),
  };
  return mergeValues(own, ...installed.map((one) => withValue({}, one.path, impliedFor(one)) as AnyMap));
}

function impliedFor(one: Installable): AnyMap | undefined {
  if (isKarpenter(one)) {
    const nodePools = mapValues(one.karpenter.nodePools, (pool, key) => nodePoolObject(key, pool).spec);
    return { identity: one.identity, nodePools };
  }
  if (!isAddon(one)) return one.key === undefined ? undefined : { name: one.name };
  const { chart, namespace, releaseName } = one.plan;
  return {
    ...{ version: chart.version, namespace, releaseName, serviceAccount: { name: serviceAccountOf(one) } },
    identity: one.eks && identityOf(one, one.eks),
    delivery: one.isDeferred ? "argo-cd" : "helm",
  };
}

export interface Side {
  /** The cluster's key in the file. */
  readonly key: string;
  /** Its name in its cloud, which `$cluster` gives. */
  readonly name: string;
  readonly settings: AnyMap;
  /** What a setting that is left out comes to. It counts only where the other side states that setting. */
  readonly implied?: AnyMap;
}

/** One setting that differs. Its values are masked, and `undefined` where a cluster lacks the setting. */
export interface SettingDifference {
  readonly path: Path;
  readonly a: unknown;
  readonly b: unknown;
}

/** A value beside the same value with its secrets hidden. */
interface Value {
  readonly real: unknown;
  readonly shown: unknown;
  readonly implied?: unknown;
}

type Key = Path[number];
/** The keys under which the two sides hold one setting. */
type Pair = readonly [a: Key | undefined, b: Key | undefined];

/** Lists whose order means nothing, and whose entries are told apart by `entryKeyOf`. */
const UNORDERED = /^(requirements|taints|startupTaints|tolerations|objects)$/;
const NAME_MARK = "\0";

/** One difference for each setting that differs, and none where each side only has its own name in the same place. */
export function settingDifferences(a: Side, b: Side): SettingDifference[] {
  const blankers = (["key", "name"] as const).map((own) => [withoutName(a[own]), withoutName(b[own])] as const);
  const isAlike = (left: unknown, right: unknown): boolean =>
    isSame(left, right) || blankers.some(([blankA, blankB]) => isSame(blankA(left), blankB(right)));

  const pair = (left: readonly (readonly [Key, unknown])[], right: readonly (readonly [Key, unknown])[]): Pair[] => {
    const free = new Map(right);
    const take = (fits: (other: unknown) => boolean): Key | undefined => {
      const step = [...free].find(([, other]) => fits(other))?.[0];
      if (step !== undefined) free.delete(step);
      return step;
    };
    const exact = left.map(([, identity]) => take((other) => other === identity));
    const pairs = left.map(([step, identity], index): Pair => [
      step,
      exact[index] ?? take((other) => isAlike(identity, other)),
    ]);
    return [...pairs, ...[...free.keys()].map((step): Pair => [undefined, step])];
  };

  const partsOf = (left: unknown, right: unknown, path: Path): Pair[] | undefined => {
    const isOneSided = (left === undefined || right === undefined) && Object.keys(left ?? right ?? {}).length > 0;
    // Each chart value is a setting of its own. Elsewhere, a pool or an add-on that one side lacks is one difference.
    const [mapA, mapB] = isOneSided && isInChartValues(path) ? [left ?? {}, right ?? {}] : [left, right];
    const keysOf = (map: AnyMap): [string, string][] =>
      Object.keys(map).flatMap((key) => (map[key] === undefined ? [] : [[key, key]]));
    if (isSettings(mapA) && isSettings(mapB)) return pair(keysOf(mapA), keysOf(mapB));
    if (!Array.isArray(left) || !Array.isArray(right) || ![...left, ...right].every(isSettings)) return undefined;
    if (UNORDERED.test(String(path.at(-1))))
      return pair([...left.map(entryKeyOf).entries()], [...right.map(entryKeyOf).entries()]);
    return left.length === right.length ? left.map((_, index) => [index, index]) : undefined;
  };

  const split: Splitter<Value> = ({ steps, before: left, after: right }) => {
    const path = steps as Path;
    if (isAlike(comparable(left.real, path), comparable(right.real, path))) return [];
    return partsOf(left.real, right.real, path)?.map(([keyA, keyB]) => ({
      steps: [...path, keyA ?? keyB ?? ""],
      before: inside(left, keyA ?? keyOf(keyB)),
      after: inside(right, keyB ?? keyOf(keyA)),
    }));
  };
  const found = walk({ steps: [], before: whole(a), after: whole(b) }, split);
  return found.map(({ steps, before, after }) => ({ path: steps as Path, a: before.shown, b: after.shown }));
}

function whole({ settings, implied }: Side): Value {
  return { real: settings, shown: maskSecrets(settings), implied };
}

function inside({ real, shown, implied }: Value, step: Key | undefined): Value {
  if (step === undefined) return { real: undefined, shown: undefined };
  const [stated, fallback] = [valueAt(real, [step]), valueAt(implied, [step])];
  if (stated === undefined && !isSettings(fallback)) return { real: fallback, shown: fallback };
  return { real: stated, shown: valueAt(shown, [step]), implied: fallback };
}

/** A map's key can be looked up on the side that lacks it. A place in a list cannot. */
function keyOf(step: Key | undefined): string | undefined {
  return typeof step === "string" ? step : undefined;
}

function isSettings(value: unknown): value is AnyMap {
  return isMap(value) && !Object.hasOwn(value, "$variable");
}

function entryKeyOf(entry: AnyMap): string {
  const metadata = mapAt(entry, "metadata");
  return JSON.stringify([entry.key, entry.kind, metadata.namespace, metadata.name]);
}

/** A requirement's values are a set. */
function comparable(value: unknown, path: Path): unknown {
  return Array.isArray(value) && path.at(-1) === "values" && path.at(-3) === "requirements" ? value.toSorted() : value;
}

function withoutName(name: string): (value: unknown) => unknown {
  // A cluster's name holds only letters, digits, "-" and "_".
  const asWord = new RegExp(`(?<![A-Za-z0-9])${name}(?![A-Za-z0-9])`, "g");
  return (value) => mapText(value, (text) => text.replace(asWord, NAME_MARK));
}

interface CrdVersion {
  readonly name: string;
  readonly served: boolean;
  readonly storage: boolean;
  readonly schema?: unknown;
}

/** What runs in a cluster. Values are left out: they hold its own ARNs and IDs, and `verify` compares them with the file. */
export async function inventoryOf(api: Api): Promise<AnyMap> {
  const [crds, releases, applications] = await Promise.all([
    api.list(TYPES.crd),
    liveReleases(api),
    api.list(TYPES.application),
  ]);
  const byName = (objects: LiveObject[]): Record<string, LiveObject> =>
    Object.fromEntries(objects.map((object) => [namespacedName(object.metadata), object]));
  const live = {
    crds: mapValues(byName(crds), describeCrd),
    releases: Object.fromEntries(
      releases.map(({ chart, version, status, ...place }) => [namespacedName(place), { chart, version, status }]),
    ),
    applications: mapValues(byName(applications), describeApplication),
  };
  return { live: JSON.parse(JSON.stringify(live)) as AnyMap };
}

function describeCrd(crd: LiveObject): AnyMap {
  const served = (field<CrdVersion[]>(crd, "spec.versions") ?? []).filter((version) => version.served);
  return {
    storage: served.find((version) => version.storage)?.name,
    // The server writes keys in order, so equal schemas have equal hashes.
    schemas: Object.fromEntries(served.map(({ name, schema }) => [name, shortHash(JSON.stringify(schema ?? null))])),
  };
}

function describeApplication(application: LiveObject): AnyMap {
  const sources = field<AnyMap[]>(application, "spec.sources") ?? [field<AnyMap>(application, "spec.source") ?? {}];
  return {
    sources: sources.map(({ repoURL, chart, path, targetRevision }) => ({ repoURL, chart, path, targetRevision })),
    namespace: field(application, "spec.destination.namespace"),
    sync: field(application, "status.sync.status"),
    health: field(application, "status.health.status"),
  };
}
