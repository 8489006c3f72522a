// Writes the summary.json of each add-on, or of those named, from whole charts in FOLDER/NAME-VERSION/. It needs `helm`.
//   npx tsx scripts/chart-summaries FOLDER [ADD-ON...]
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { definitions } from "../../constructs/addons";
import { isAddon } from "../../constructs/addons/installable";
import {
  isMap,
  isToken,
  mapAt,
  mapLeaves,
  mergeValues,
  UNKNOWN_TEXT,
  valueAt,
  withValue,
  type AnyMap,
  type Path,
} from "../../constructs/core";
import { parseAppliedYaml } from "../../constructs/core/yaml";
import { HelmRenderer } from "../../constructs/kubernetes/helm/renderer";
import type { Installed } from "../../constructs/kubernetes/installable";
import type { RenderedObject } from "../../constructs/kubernetes/objects/inventory";
import { typeOf } from "../../constructs/kubernetes/objects/kinds";
import type { ValueEffect } from "../../constructs/kubernetes/objects/summary";
import { checkFleetWithErrors } from "../../stacks/fleet/check";
import { resolveFleetCluster } from "../../stacks/kinds";
import { trim } from "./trim";

const [folder = "", ...only] = process.argv.slice(2);
if (!existsSync(folder)) {
  console.error("Name a folder that holds each chart as NAME-VERSION/, as `keelson pull` fills it.");
  process.exit(2);
}
const renderer = new HelmRenderer(folder);

/** The options that some add-ons cannot do without. */
const OPTIONS: AnyMap = { velero: { bucket: "summary" }, "external-dns": { zones: ["Z0SUMMARY"] } };
const NAMESPACE = "summary-namespace";
const MARK = "summary-mark";
const A_CLAIM = { volumeClaimTemplate: { spec: { storageClassName: MARK } } };
const AN_OBJECT = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: MARK } };
/** By the name of a value, what to try in its place. */
const TRIALS: readonly [RegExp, unknown][] = [
  [/^(priorityClassName|storageClass(Name)?|namespace)$/, MARK],
  [/^(replicas|replicaCount)$/, 7],
  [/^storage(Spec)?$/, A_CLAIM],
];
const SWITCH = /^(enabled|create|host(Network|PID)|install\w*|unsafe\w+)$/;
const CRD_SWITCHES = [["installCRDs"], ["crds", "install"], ["crds", "enabled"]];
const OBJECT_LIST = /^extra(Objects|Manifests|Deploy|Resources)$/;
/** Deeper switches turn on details that no rule reads. */
const DEEPEST = 3;

function installedOf(name: string): Installed {
  const cluster = {
    ...{ kind: "eks", region: "eu-west-1", kubernetesVersion: "1.36" },
    network: { cidr: "10.0.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] },
    nodeGroups: { system: { instanceTypes: ["m7i.large"], min: 2, max: 2 } },
    addons: { [name]: OPTIONS[name] ?? {} },
  };
  const { fleet, problems } = checkFleetWithErrors({
    data: { version: 1, clusters: { [MARK]: cluster } },
    folder: ".",
  });
  const [checked] = fleet?.clusters ?? [];
  const self =
    checked && resolveFleetCluster(checked).resolved.installed.find((one) => isAddon(one) && one.key === name);
  if (!self) throw new Error(`${name}: ${problems[0]?.message}`);
  // What differs from one cluster to the next stands for any value.
  const isOfCluster = (leaf: unknown): boolean => isToken(leaf) || /summary|eu-west-1|^v?1\.36/i.test(String(leaf));
  const values = mapLeaves(self.values, (leaf) => (isOfCluster(leaf) ? UNKNOWN_TEXT : leaf)) as AnyMap;
  return { ...self, namespace: NAMESPACE, values };
}

/** A chart's default values, with those of the charts inside it. */
function defaultsOf(chart: string): AnyMap {
  const read = (file: string): AnyMap =>
    mapAt(existsSync(join(chart, file)) ? parseAppliedYaml(readFileSync(join(chart, file), "utf8"))[0] : {});
  const inside = existsSync(join(chart, "charts")) ? readdirSync(join(chart, "charts")) : [];
  const subcharts = inside.filter((name) => existsSync(join(chart, "charts", name, "Chart.yaml")));
  return mergeValues(
    Object.fromEntries(subcharts.map((name) => [name, defaultsOf(join(chart, "charts", name))])),
    read("values.yaml"),
  );
}

function* pathsIn(value: unknown, path: Path = []): Iterable<Path> {
  if (path.length > 0) yield path;
  if (isMap(value) && path.length < DEEPEST && !/^(defaultRules|\w*[pP]robe)$/.test(String(path.at(-1))))
    for (const [key, item] of Object.entries(value)) yield* pathsIn(item, [...path, key]);
}

function* changedFields(before: unknown, after: unknown, tried: unknown, path: Path = []): Iterable<[Path, unknown]> {
  if (isDeepStrictEqual(before, after)) return;
  const isDeeper = Array.isArray(before) ? Array.isArray(after) && before.length === after.length : isMap(after);
  if (!isDeeper || isDeepStrictEqual(after, tried)) return yield [path, after ?? null];
  for (const key of new Set([before, after].flatMap((one) => Object.keys(one ?? {})))) {
    const step = Array.isArray(before) ? Number(key) : key;
    yield* changedFields(valueAt(before, [step]), valueAt(after, [step]), tried, [...path, step]);
  }
}

function summaryOf(name: string): AnyMap {
  const self = installedOf(name);
  const { chart = "", version = "", repository } = self.chart ?? {};
  const render = (values: AnyMap, skipCrds = false): RenderedObject[] | undefined =>
    renderer
      .render(
        { ...self, values, chart: self.chart && { ...self.chart, skipCrds } },
        () => ({ kubernetesVersion: "1.36", apis: [], mayServe: () => true }),
        { fresh: true },
      )
      .objects?.map((one) => trim(one, NAMESPACE));
  const objects = render(self.values);
  if (objects === undefined) throw new Error(`${chart}-${version} is not in ${folder}, or Helm cannot render it.`);

  const idOf = ({ object }: RenderedObject): string =>
    [typeOf(object), object.metadata.namespace, object.metadata.name].join();
  const all = mergeValues(defaultsOf(join(folder, `${chart}-${version}`)), self.values);
  // CRDs are most of a chart's text, so they are left out wherever the value does not speak of them.
  const withoutCrds = CRD_SWITCHES.filter((at) => valueAt(all, at) === true).reduce<unknown>(
    (values, at) => withValue(values, at, false),
    self.values,
  );
  const plain = new Set(render(withoutCrds as AnyMap, true)?.map(idOf));
  const effectOf = (at: Path, tried: unknown): ValueEffect | undefined => {
    const skipsCrds = !/crd/i.test(at.join());
    const rendered = render(withValue(skipsCrds ? withoutCrds : self.values, at, tried) as AnyMap, skipsCrds);
    if (rendered === undefined) return undefined;
    const after = new Map(rendered.map((one) => [idOf(one), one]));
    const compared = [...objects.entries()].filter(([, one]) => !skipsCrds || plain.has(idOf(one)));
    const adds = rendered.filter((one) => !objects.some((other) => idOf(other) === idOf(one)));
    const removes = compared.filter(([, one]) => !after.has(idOf(one))).map(([index]) => index);
    const fields = compared.flatMap(([index, one]) =>
      [...changedFields(one.object, (after.get(idOf(one)) ?? one).object, tried)].map(
        ([field, value]) => [index, field, value] as const,
      ),
    );
    if (typeof tried === "boolean")
      return {
        at,
        when: tried,
        ...(adds[0] && { adds }),
        ...(removes.length > 0 && { removes }),
        ...(fields[0] && { sets: fields }),
      };
    if (Array.isArray(tried)) return adds[0]?.object.metadata.name === MARK ? { at, holdsObjects: true } : undefined;
    // Another value is known only where the chart copies it, and does nothing else with it.
    const isCopied =
      fields.every(([, , value]) => isDeepStrictEqual(value, tried)) && adds.length + removes.length === 0;
    const isDerived = valueAt(self.values, at) !== undefined;
    return isCopied && (fields[0] || isDerived)
      ? { at, sets: fields.map(([index, field]) => [index, field] as const) }
      : undefined;
  };

  const isInsideOff = (at: Path): boolean =>
    at.slice(0, -2).some((_, end) => valueAt(all, [...at.slice(0, end + 1), "enabled"]) === false) ||
    (at.at(-1) !== "enabled" && valueAt(all, [...at.slice(0, -1), "enabled"]) === false);
  const effects = [...pathsIn(all)].flatMap((at) => {
    const [key, value, derived] = [String(at.at(-1)), valueAt(all, at), valueAt(self.values, at)];
    if (typeof value === "boolean")
      return (SWITCH.test(key) && !isInsideOff(at)) || derived !== undefined ? (effectOf(at, !value) ?? []) : [];
    if (OBJECT_LIST.test(key) && at.length === 1)
      return effectOf(at, [AN_OBJECT]) ?? effectOf(at, [JSON.stringify(AN_OBJECT)]) ?? [];
    // A load balancer's annotations differ from one cluster to the next.
    if (at.slice(-2).join(".") === "service.annotations" && derived !== undefined)
      return effectOf(at, { [`service.beta.kubernetes.io/${MARK}`]: MARK }) ?? [];
    const tried =
      TRIALS.find(([pattern]) => pattern.test(key))?.[1] ??
      (typeof derived === "string" && !isToken(derived) ? MARK : undefined);
    return (tried === undefined || isInsideOff(at) ? undefined : effectOf(at, tried)) ?? [];
  });
  return {
    chart,
    version,
    source: `${repository}/${chart}`,
    generator: "scripts/chart-summaries",
    values: self.values,
    objects,
    effects,
  };
}

for (const definition of definitions.filter((one) => only.length === 0 || only.includes(one.name))) {
  // The rules would read the summary, which a new add-on does not have yet.
  const { name } = Object.assign(definition, { chartSummary: undefined });
  const file = join(__dirname, "../../constructs/addons/catalogue", name, "summary.json");
  const { date, ...before } = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { date: undefined };
  const summary = JSON.parse(JSON.stringify(summaryOf(name)).replaceAll(`"namespace":"${NAMESPACE}",`, ""));
  if (isDeepStrictEqual(before, summary)) continue;
  // One line for each object and each effect, so that a new version's change can be read.
  const lines = Object.entries({ date: new Date().toISOString().slice(0, 10), ...summary }).map(([key, value]) => {
    const text = Array.isArray(value)
      ? `[\n${value.map((item) => JSON.stringify(item)).join(",\n")}\n]`
      : JSON.stringify(value);
    return `"${key}": ${text}`;
  });
  writeFileSync(file, `{\n${lines.join(",\n")}\n}\n`);
  console.log(`Wrote ${file}`);
}
