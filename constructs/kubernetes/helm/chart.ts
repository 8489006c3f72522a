import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isMap, isToken, listFolder, nearest, quote, type AnyMap, type Finding, type Path } from "../../core";
import { chartSource } from "./schema";

/** What a chart is rendered for where the cluster states no version. Charts refuse Helm's own default, 1.20. */
export const ASSUMED_KUBERNETES = "1.34";

// How charts that follow `helm create` name and select their objects.

/** A Deployment, DaemonSet or StatefulSet that a chart makes. Its selector cannot change, which limits adoption. */
export interface ChartWorkload {
  readonly kind: "Deployment" | "DaemonSet" | "StatefulSet";
  readonly name: string;
  readonly selector: Readonly<Record<string, string>>;
}

interface Naming {
  readonly releaseName: string;
  /** The values that the user gave. */
  readonly overrides: AnyMap;
}

function override({ overrides }: Naming, key: string): string | undefined {
  const value = overrides[key];
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function shortName(context: Naming, chart: string): string {
  return override(context, "nameOverride") ?? chart;
}

export function fullName(context: Naming, chart: string): string {
  const [name, { releaseName }] = [shortName(context, chart), context];
  return override(context, "fullnameOverride") ?? (releaseName.includes(name) ? releaseName : `${releaseName}-${name}`);
}

export function selectorOf({ releaseName }: Naming, name: string, component?: string): Record<string, string> {
  return {
    "app.kubernetes.io/name": name,
    "app.kubernetes.io/instance": releaseName,
    ...(component && { "app.kubernetes.io/component": component }),
  };
}

/** The one Deployment of a chart that has no other. */
export function soleDeployment(context: Naming, chart: string): ChartWorkload {
  return {
    kind: "Deployment",
    name: fullName(context, chart),
    selector: selectorOf(context, shortName(context, chart)),
  };
}

/** The names of the values that one version of a chart reads. Helm drops any other name without a word. */
export interface ChartValueNames {
  readonly chart: string;
  readonly version: string;
  /**
   * Names with spaces between them, by the dotted path of the map that holds them; `""` is the top. A map that the chart
   * passes on whole is left out, since any key is right there.
   */
  readonly sections: Readonly<Record<string, string>>;
}

/**
 * Finds the values that a chart does not read, with paths that start at `values`. A name that is like none of the
 * chart's is reported only at the top and for the version that the names are from: elsewhere it may just be new.
 */
export function* unknownChartValues(
  loadNames: (() => ChartValueNames) | undefined,
  values: AnyMap,
  version?: string,
): Iterable<Finding> {
  if (loadNames === undefined || Object.keys(values).length === 0) return;
  const known = loadNames();
  const isSameVersion = version === undefined || version === known.version;

  const visit = function* (map: unknown, path: Path): Iterable<Finding> {
    const section = path.join(".");
    if (!isMap(map) || isToken(map) || !Object.hasOwn(known.sections, section)) return;
    const names = (known.sections[section] ?? "").trim().split(/\s+/);
    for (const [key, value] of Object.entries(map)) {
      if (names.includes(key)) {
        yield* visit(value, [...path, key]);
        continue;
      }
      // Helm hands `global` to every chart.
      if (isToken(key) || (section === "" && key === "global")) continue;
      const meant = nearest(key, names) ?? dotted(key, names);
      const homes = isSameVersion ? sectionsWith(key, known) : [];
      // A name that many sections have is one of Kubernetes' own, which a helper may read here unseen.
      const home = homes.length === 1 ? [homes[0], key].filter(Boolean).join(".") : undefined;
      if (meant === undefined && home === undefined && !(section === "" && isSameVersion)) continue;
      yield {
        path: ["values", ...path, key],
        message: `The chart ${known.chart} ${known.version} reads no value ${quote([...path, key].join("."))}, so this would have no effect.`,
        fix: fixFor(meant ?? home),
      };
    }
  };
  yield* visit(values, []);
}

function sectionsWith(key: string, { sections }: ChartValueNames): string[] {
  return Object.keys(sections).filter((section) => ` ${sections[section]} `.includes(` ${key} `));
}

function fixFor(meant: string | undefined): string {
  return meant === undefined
    ? "Look its name up in the chart's values.yaml, or remove it."
    : `Did you mean ${quote(meant)}?`;
}

/** A key written as for `helm --set`, turned into the maps that it stands for. */
function dotted(key: string, names: readonly string[]): string | undefined {
  const steps = key.split(".");
  if (steps.length < 2 || !names.includes(steps[0] ?? "")) return undefined;
  return `${steps.join(": { ")}: …${" }".repeat(steps.length - 1)}`;
}

export function isChartFolder(chart: string, folder: string): boolean {
  return chartSource(chart) === "local" && existsSync(resolve(folder, chart, "Chart.yaml"));
}

/** The templates and CRDs of a local chart, which Helm keeps in each release's record whatever they render. */
export function storedFiles(chartFolder: string): Buffer[] {
  return ["templates", "crds"].flatMap((part) =>
    listFolder(join(chartFolder, part)).files.map((file) => readFileSync(join(chartFolder, part, file))),
  );
}

// The chart that carries plain objects. `kubernetes_manifest` cannot: it needs a kind's CRD while planning.
// The provider sees no edit to a local chart whose version stays the same, so raise the version with every edit.

const CHART = `apiVersion: v2
name: keelson-objects
description: Applies the objects in its values, unchanged.
version: 1.0.0
`;

// JSON rather than toYaml, because Helm trims each document and drops "<no value>", which would change text.
const PRINT_JSON = `{{- /* YAML folds or drops these two characters unless they are escaped. */}}
{{- range list 133 65279 }}
{{- $json = replace (printf "%c" .) (printf "\\\\u%04x" .) $json }}
{{- end }}
---
{{ $json }}`;

const TEMPLATE = `{{- range .Values.objects }}
{{- $json := toPrettyJson . }}
${PRINT_JSON}
{{- end }}
`;

export const OBJECTS_CHART = {
  name: "keelson-objects",
  files: { "Chart.yaml": CHART, "templates/objects.yaml": TEMPLATE },
} as const;

// Helm's uninstall accepts "Keep" as a resource policy, and its upgrade accepts only "keep". The last step writes
// "Keep". So uninstalling that step deletes nothing, and the object's new group still deletes the object when it leaves
// the file.
const HANDOVER_TEMPLATE = `{{- $policy := "helm.sh/resource-policy" }}
{{- range .Values.objects }}
{{- $own := .metadata.annotations | default dict }}
{{- if and ($.Capabilities.APIVersions.Has (printf "%s/%s" .apiVersion .kind)) (not (hasKey $own "helm.sh/hook")) }}
{{- $live := lookup .apiVersion .kind (.metadata.namespace | default $.Values.namespace) .metadata.name }}
{{- if $live }}
{{- $object := dict "apiVersion" .apiVersion "kind" .kind "metadata" (dict "annotations" (dict $policy "keep")) }}
{{- if eq $.Values.step "release" }}
{{- $object = . }}
{{- $_ := set .metadata "annotations" (merge $own (dict $policy "Keep")) }}
{{- end }}
{{- $_ := merge $object.metadata (pick $live.metadata "name" "namespace") }}
{{- $json := toPrettyJson $object }}
${PRINT_JSON}
{{- end }}
{{- end }}
{{- end }}
`;

/** Its releases are never upgraded, so the version never changes. */
export const HANDOVER_CHART = {
  name: "keelson-handover",
  files: {
    "Chart.yaml": "apiVersion: v2\nname: keelson-handover\nversion: 1.0.0\n",
    "templates/objects.yaml": HANDOVER_TEMPLATE,
  },
} as const;
