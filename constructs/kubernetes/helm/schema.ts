import * as z from "zod";
import { freeMap, list, literalName, someText, text, timeout } from "../../core";
import { kubernetesObject, namespaceName } from "../fields";
import { chartAddress } from "../mirrors";

/** The name of the `terraform_data` that records which address holds each release. */
export const RELEASE_OWNERS = "keelson_release-owners";

export const RELEASE_NAME_LIMIT = 53;
export const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const RELEASE_NAME_FIX = 'Use up to 53 lower-case letters, digits and "-", with a letter or digit at each end.';

/** A release's name where it is a map's key. */
export const releaseKey = literalName(RELEASE_NAME, "a name that Helm accepts for a release", RELEASE_NAME_FIX);

/** A fleet file's key, or a construct's ID. */
export const formerKey = literalName(/^[^/]+$/, "a key or an ID", "Write the old key alone.");

/** What names a release or a workload role. A rename changes no name. */
export function nameOf(id: string, spec: { readonly name?: string; readonly movedFrom?: string }): string {
  return spec.name ?? spec.movedFrom ?? id;
}

const installation = {
  /** The Helm release's name. Defaults to the key in a fleet file, or the construct's ID. */
  name: text(RELEASE_NAME, "a name that Helm accepts for a release", RELEASE_NAME_FIX).optional(),
  /** The key or ID that this had before it was renamed. The release keeps its name, and all its objects. */
  movedFrom: formerKey.optional(),
  /** The namespace of the release, and of objects that name none. @default "default" */
  namespace: namespaceName.default("default"),
  /** Whether to create the namespace when it is missing. Helm leaves it behind on destroy. @default true */
  createNamespace: z.boolean().default(true),
  /** Whether to wait until the objects are ready, and on removal until they are gone. @default true */
  wait: z.boolean().default(true),
  /** How long to wait. @default "10m" */
  timeout: timeout.default("10m"),
  /** Whether to take over objects that exist already, keeping them running. @default false */
  adopt: z.boolean().default(false),
};

export const helmReleaseSchema = z.strictObject({
  /** A chart's name in `repository`, an `oci://` address, the URL of an archive, or a local path that starts with `.` or `/`. */
  chart: someText,
  /** The `https://` or `oci://` repository that holds the chart. */
  repository: chartAddress.optional(),
  /** The chart's version. Required for a chart from a repository. */
  version: someText.optional(),
  /** The chart's values. They reach Helm exactly as written, nulls included. @default {} */
  values: freeMap.default({}),
  /** Whether to leave out the chart's `crds` folder. @default false */
  skipCrds: z.boolean().default(false),
  /** Whether plans render the chart to upgrade its `crds` folder. By default they start when its version first changes. */
  upgradeCrds: z.boolean().optional(),
  /** Whether a failed install or upgrade is rolled back. @default false */
  atomic: z.boolean().default(false),
  ...installation,
});
export type HelmReleaseSpec = z.output<typeof helmReleaseSchema>;

export const manifestsSchema = z.strictObject({
  /** The Kubernetes objects. A custom resource's CRD must come from something that these depend on. */
  objects: list(kubernetesObject),
  ...installation,
});
export type ManifestsSpec = z.output<typeof manifestsSchema>;

export type ChartSource = "local" | "archive" | "oci" | "repository";

export function chartSource(chart: string): ChartSource {
  if (/^(\.{1,2}([/\\]|$)|\/|[A-Za-z]:[/\\])/.test(chart)) return "local";
  if (/^https?:\/\//.test(chart)) return "archive";
  return chart.startsWith("oci://") ? "oci" : "repository";
}

/** The path that a name of Helm's `--set` stands for, such as `env[0].name`, with `\.` for a dot inside a key. */
export function setPath(name: string): (string | number)[] {
  return [...name.matchAll(/\[(\d+)\]|(?:\\.|[^.[\\])+/g)].map(([key, index]) =>
    index === undefined ? key.replace(/\\(.)/g, "$1") : Number(index),
  );
}

/** The name that `setPath` reads as these keys. */
export function setName(keys: readonly (string | number)[]): string {
  return keys.map((key) => String(key).replace(/[.[\\]/g, "\\$&")).join(".");
}
