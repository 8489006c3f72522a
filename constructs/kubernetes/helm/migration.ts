// Helm releases of another configuration. Helm takes them over by their names, so they need no import.
import { listAt, mapAt } from "../../core/differences";
import { mergeValues, valueAt, withValueAt, type AnyMap } from "../../core/maps";
import {
  blockAt,
  freeKey,
  textAt,
  withoutDefaults,
  type Draft,
  type Migration,
  type StateResource,
} from "../../terraform/migration";
import { chartSource } from "./schema";

export const helmMigration: Migration = { contents: migrateReleases };

export interface ReleaseValues {
  readonly values: AnyMap;
  /** Those of them that Terraform hides. */
  readonly secrets: readonly unknown[];
}

/** The chart's own name, wherever it came from. */
export function chartOf({ values }: StateResource): string {
  return textAt(values, "metadata.chart") ?? String(values.chart).replace(/.*\//, "");
}

export function versionOf({ values }: StateResource): string | undefined {
  return textAt(values, "metadata.version") ?? textAt(values, "version");
}

/** The values that Helm got. Where they cannot be had from the state, it leaves the release behind. */
export function valuesOf(draft: Draft, release: StateResource): ReleaseValues | undefined {
  const given = release.values;
  const leave = (why: string): undefined => void draft.leave(release, why);
  if (given.set_wo_revision) return leave("It has write-only values (set_wo), which no state holds.");
  if (textAt(given, "postrender.binary_path")) return leave("It has a post-renderer, which Keelson does not run.");
  const { parse } = require("yaml") as typeof import("yaml");
  try {
    // `metadata` has them merged as Helm did, with a placeholder for each of set_sensitive.
    let values = mergeValues(mapAt(JSON.parse(String(blockAt(given, "metadata").values))));
    const isHidden = (...path: (string | number)[]): boolean =>
      release.sensitive.some((marked) => marked.every((step, index) => index >= path.length || step === path[index]));
    const secrets = listAt(given, "values").flatMap((text, index) =>
      isHidden("values", index) ? textsIn(parse(String(text), { logLevel: "silent", version: "1.1" })) : [],
    );
    listAt(given, "set").forEach((entry, index) => isHidden("set", index) && secrets.push(mapAt(entry).value));
    for (const entry of listAt(given, "set_sensitive")) {
      const { name, value } = mapAt(entry);
      const path = String(name)
        .split(/(?<!\\)\./)
        .map((key) => key.replaceAll("\\.", "."));
      if (valueAt(values, path) !== undefined) values = withValueAt(values, path, value) as AnyMap;
      secrets.push(value);
    }
    if (JSON.stringify(values).includes("(sensitive value)")) return leave("The state hides one of its values.");
    return { values, secrets };
  } catch {
    return leave("The state does not hold its values in a form that can be read.");
  }
}

function textsIn(value: unknown): unknown[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsIn);
  return typeof value === "string" ? [value] : [];
}

function migrateReleases(draft: Draft): void {
  const releases: AnyMap = {};
  const registries: AnyMap = {};
  for (const release of draft.onCluster("helm_release")) {
    const { name, namespace, chart, wait, skip_crds: skipCrds, timeout } = release.values;
    const repository = textAt(release.values, "repository");
    if (!repository?.includes("://") && !["oci", "archive"].includes(chartSource(String(chart)))) {
      draft.leave(
        release,
        "Its chart is a folder or a repository alias of the machine that runs the old configuration.",
      );
      continue;
    }
    const key = freeKey(releases, String(name));
    const found = valuesOf(draft, release);
    if (found === undefined || !draft.take(release, ["releases", key])) continue;
    releases[key] = withoutDefaults(
      {
        name,
        namespace,
        repository,
        chart,
        version: versionOf(release),
        adopt: true,
        wait,
        skipCrds,
        timeout: Number(timeout) > 600 ? `${String(timeout)}s` : undefined,
        values: found.values,
      },
      { name: key, namespace: "default", wait: true, skipCrds: false },
    );
    draft.mayHoldSecrets(["releases", key, "values"], release, found.secrets);

    const [username, password] = ["username", "password"].map((part) => textAt(release.values, `repository_${part}`));
    const host = /:\/\/([^/]+)/.exec(repository ?? String(chart))?.[1]?.toLowerCase();
    // A token for ECR is good for hours. Keelson gets its own, and the public registry needs none.
    if (password === undefined || host === undefined || host === "public.ecr.aws") continue;
    registries[host] ??= /\.dkr\.ecr\./.test(host)
      ? {}
      : { username, password: draft.variable(["registries", host, "password"], release) };
  }
  Object.assign(draft.settings, withoutDefaults({ releases, registries }));
}

/** The Kubernetes objects that the old configuration applies one by one. */
export function manifestsOn(draft: Draft): { resource: StateResource; body: AnyMap }[] {
  const { parseDocument } = require("yaml") as typeof import("yaml");
  const texts = draft.onCluster("kubectl_manifest").map((resource) => {
    const document = parseDocument(String(resource.values.yaml_body), { version: "1.1" });
    return { resource, body: document.errors.length > 0 ? {} : mapAt(document.toJS()) };
  });
  const structures = draft.onCluster("kubernetes_manifest").map((resource) => {
    const manifest = mapAt(resource.values, "manifest");
    // A state file holds a value of any type together with that type.
    return { resource, body: "kind" in manifest ? manifest : mapAt(manifest, "value") };
  });
  return [...texts, ...structures];
}
