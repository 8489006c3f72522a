// Helm releases of another configuration. Helm takes them over by their names, so they need no import.
import { groupBy, isMap, listAt, listOf, mapAt, valueAt, withValue, type AnyMap, type Path } from "../../core";
import { parseAppliedYaml } from "../../core/yaml";
import {
  blockAt,
  freeKey,
  isMarked,
  leavesOf,
  textAt,
  withoutDefaults,
  type Draft,
  type MigratedType,
  type Migration,
  type StateResource,
} from "../../terraform/migration";
import { hasUnknown } from "../../terraform/read/unknown";
import { attributes } from "../../terraform/resource-type";
import { chartSource, setPath } from "./schema";

const STAND_IN = "(sensitive value)";

/** Arguments of a release that change how Helm fetches or upgrades it, and that the fleet file does not take over. */
const OPTIONS = attributes(`atomic cleanup_on_fail disable_crd_hooks disable_openapi_validation disable_webhooks
  force_update pass_credentials recreate_pods repository_ca_file repository_cert_file reuse_values verify wait_for_jobs`);

type Opener = NonNullable<MigratedType["open"]>;

/** The values that Helm got. `metadata` has them merged, without marks, and with a stand-in for each of `set_sensitive`. */
const openRelease: Opener = (release, sensitive) => {
  let document = parsed(blockAt(release, "metadata").values);
  const isAllMarked = isMarked(sensitive, "metadata", "values") || isMarked(sensitive, "metadata", 0, "values");
  const paths: Path[] = isAllMarked ? [[]] : [];
  for (const [index, text] of listAt(release, "values").entries()) {
    if (!isMarked(sensitive, "values", index) || text === "") continue;
    paths.push(...leavesOf(parsed(text) ?? text).map(([path]) => path));
  }
  for (const list of ["set", "set_list", "set_sensitive"]) {
    for (const [index, entry] of listAt(release, list).entries()) {
      if (list !== "set_sensitive" && !isMarked(sensitive, list, index)) continue;
      const { name, value } = mapAt(entry);
      const path = setPath(String(name));
      if (valueAt(document, path) === STAND_IN) document = withValue(document, path, value) as AnyMap;
      // Helm reads "a,b=c" as two settings.
      paths.push(path, ...[...String(value).matchAll(/(?<!\\),([^=,]+)=/g)].map(([, more = ""]) => setPath(more)));
    }
  }
  // Where Helm spelt a key in another way, all that may be it counts.
  const existing = (path: Path): Path =>
    path.length === 0 || valueAt(document, path) !== undefined ? path : existing(path.slice(0, -1));
  return JSON.stringify(document ?? "").includes(STAND_IN) ? {} : { document, sensitive: paths.map(existing) };
};

/**
 * The kubectl provider marks every `yaml_body`, and prints `yaml_body_parsed` in each plan. So the mark holds for what
 * that copy does not show, and for tags and annotations, which are free text.
 */
const openYamlBody: Opener = (values, sensitive) => {
  const document = parsed(values.yaml_body);
  if (!isMarked(sensitive, "yaml_body")) return { document };
  const printed = isMarked(sensitive, "yaml_body_parsed") ? undefined : parsed(values.yaml_body_parsed);
  const isSecret = (path: Path, leaf: unknown): boolean =>
    !/^(apiVersion|kind|metadata,name)$/.test(path.join()) &&
    (valueAt(printed, path) !== leaf || /^spec,(tags|template,metadata,annotations),/.test(path.join()));
  return { document, sensitive: leavesOf(document).flatMap(([path, leaf]) => (isSecret(path, leaf) ? [path] : [])) };
};

/** A state file holds a value of any type together with that type, and its marks lead past that wrapper. */
const openManifest: Opener = (values, sensitive) => ({
  document: "kind" in mapAt(values, "manifest") ? values.manifest : mapAt(values, "manifest", "value"),
  sensitive: sensitive.filter(([key]) => key === "manifest" || key === "object").map((path) => path.slice(1)),
});

function parsed(text: unknown): AnyMap | undefined {
  const [document, second] = parseAppliedYaml(String(text));
  return isMap(document) && second === undefined ? document : undefined;
}

export const helmMigration: Migration = {
  contents: migrateReleases,
  finish: migrateManifests,
  types: {
    helm_release: { open: openRelease, freeValues: ["document", "repository", "chart", "repository_password"] },
    kubectl_manifest: { open: openYamlBody },
    kubernetes_manifest: { open: openManifest },
  },
};

/** The chart's own name, wherever it came from. */
export function chartOf({ values }: StateResource): string {
  return textAt(values, "metadata.chart") ?? String(values.chart).replace(/.*\//, "");
}

export function versionOf({ values }: StateResource): string | undefined {
  return textAt(values, "metadata.version") ?? textAt(values, "version");
}

/** The values that Helm got. Where they cannot be had from the state, it leaves the release behind. */
export function releaseValues(draft: Draft, release: StateResource): AnyMap | undefined {
  const given = release.values;
  const leave = (why: string): undefined => void draft.leave(release, why);
  if (given.set_wo_revision) return leave("It has write-only values (set_wo), which no state holds.");
  if (textAt(given, "postrender.binary_path")) return leave("It has a post-renderer, which Keelson does not run.");
  return isMap(given.document) ? given.document : leave("The state hides its values, or they cannot be read.");
}

function migrateReleases(draft: Draft): void {
  const releases: AnyMap = {};
  const registries: AnyMap = {};
  for (const release of draft.onCluster("helm_release")) {
    const { name, namespace, chart, wait, skip_crds: skipCrds, timeout } = release.values;
    const repository = textAt(release.values, "repository");
    const isRemote = repository?.includes("://") || ["oci", "archive"].includes(chartSource(String(chart)));
    if (!isRemote && !hasUnknown([repository, chart])) {
      draft.leave(
        release,
        "Its chart is a folder or a repository alias of the machine that runs the old configuration.",
      );
      continue;
    }
    const [username, password] = ["username", "password"].map((part) => textAt(release.values, `repository_${part}`));
    const host = /:\/\/([^/]+)/.exec(repository ?? String(chart))?.[1]?.toLowerCase();
    if (hasUnknown([name, namespace]) || (password !== undefined && host === undefined))
      draft.leave(release, "Its name, its namespace or the host that it logs in to is sensitive.");
    const key = freeKey(releases, String(name));
    const values = releaseValues(draft, release);
    if (values === undefined || !draft.take(release, ["releases", key])) continue;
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
        values,
      },
      { name: key, namespace: "default", wait: true, skipCrds: false },
    );
    const options = OPTIONS.filter((option) => release.values[option]);
    if (options.length > 0)
      draft.note(`The release ${key} is upgraded without ${listOf(options, "and")}. Use transform for what it needs.`);
    // A token for ECR is good for hours. Keelson gets its own, and the public registry needs none.
    if (password === undefined || host === undefined || host === "public.ecr.aws") continue;
    registries[host] ??= /\.dkr\.ecr\./.test(host) ? {} : { username, password };
  }
  Object.assign(draft.settings, withoutDefaults({ releases, registries }));
}

/** One group for each block. Karpenter's objects go with their controller, and EKS goes on writing to aws-auth. */
function migrateManifests(draft: Draft): void {
  const manifests: AnyMap = {};
  const own = manifestsOn(draft).filter(
    ({ body }) => !/^karpenter\./.test(String(body.apiVersion)) && textAt(body, "metadata.name") !== "aws-auth",
  );
  for (const group of groupBy(own, ({ resource: { state, module, name } }) => [state, module, name].join()).values()) {
    const key = freeKey(manifests, group[0].resource.name.toLowerCase());
    const objects: AnyMap[] = [];
    for (const { resource, body } of group) {
      // The kubectl provider can put an object into another namespace than its text names.
      const namespace = textAt(resource.values, "override_namespace") ?? textAt(body, "metadata.namespace");
      if (body.kind === undefined || !draft.take(resource, ["manifests", key, "objects", objects.length])) continue;
      objects.push(mapAt(withValue(body, ["metadata", "namespace"], namespace)));
      draft.objects.push({ resource, body: mapAt(objects.at(-1)) });
      draft.explain(["manifests", key], resource);
      manifests[key] = { adopt: true, objects };
    }
  }
  Object.assign(draft.settings, withoutDefaults({ manifests }));
}

/** The Kubernetes objects that the old configuration applies one by one. */
export function manifestsOn(draft: Draft): { resource: StateResource; body: AnyMap }[] {
  return ["kubectl_manifest", "kubernetes_manifest"]
    .flatMap((type) => draft.onCluster(type))
    .map((resource) => ({ resource, body: mapAt(resource.values, "document") }));
}
