// Turns Helm releases and groups of manifests into installables.
import { resolve } from "node:path";
import { isMap, isToken, runRules, type Path } from "../../core";
import { INERT, type Installable, type Ordered, type Pull, type ServedApi } from "../installable";
import { mirrored, type Mirrors } from "../mirrors";
import { definitionIn } from "../objects/crd";
import { speculativeProvider } from "../scheduling/nodes";
import { manifestsRules, releaseRules } from "./rules";
import { chartSource, nameOf, type HelmReleaseSpec, type ManifestsSpec } from "./schema";

function common(section: string, key: string, spec: Ordered<Omit<ManifestsSpec, "objects">>): Installable {
  const name = nameOf(key, spec);
  const { namespace, dependsOn = [], adopt, wait: waits } = spec;
  const owns = [{ what: `the release ${namespace}/${name}`, path: [] }];
  return {
    ...INERT,
    section,
    stage: section,
    path: [section, key],
    key,
    name,
    namespace,
    dependsOn,
    adopt,
    waits,
    createsNamespace: spec.createNamespace,
    owns,
  };
}

/** `folder` is where a local chart's path starts, and `serves` what is known of the chart's CRDs. */
export function releaseInstallable(
  key: string,
  release: Ordered<HelmReleaseSpec>,
  { folder, mirrors, serves = [] }: { folder: string; mirrors: Mirrors; serves?: readonly ServedApi[] },
): Installable {
  const { chart, repository, version, skipCrds, values } = release;
  return {
    ...common("releases", key, release),
    serves,
    software: [key, chart],
    freeForm: { values },
    chart: {
      chart: chartSource(chart) === "local" ? resolve(folder, chart) : mirrored(chart, mirrors.charts),
      repository: repository && mirrored(repository, mirrors.charts),
      version,
      skipCrds,
      ownValues: values,
    },
    // Only an image whose value includes a registry host can be recognized.
    images: () => imagesNamedIn(values, ["values"]).filter(({ address }) => /^[^/]+\.[^/]+\//.test(address)),
    place: () => ({ ...INERT.place(), values }),
    check: ({ self }) => runRules(releaseRules, { id: key, release, folder }, self.path),
  };
}

export function manifestsInstallable(key: string, manifests: Ordered<ManifestsSpec>): Installable {
  const objects = isToken(manifests.objects) ? [] : manifests.objects;
  const pools = objects
    .filter(({ apiVersion, kind }) => kind === "NodePool" && apiVersion.startsWith("karpenter.sh/"))
    .map(({ kind, metadata }) =>
      speculativeProvider(kind, metadata.name, "is under manifests, where Keelson does not read it"),
    );
  return {
    ...common("manifests", key, manifests),
    objects,
    serves: objects
      .flatMap((object) => definitionIn(object) ?? [])
      .map(({ group, kind }) => ({ group, kinds: [kind] })),
    needs: objects.flatMap(({ apiVersion, kind }, index) => {
      const [group = "", version] = apiVersion.split("/");
      return version === undefined ? [] : { group, kind, path: ["objects", index] };
    }),
    software: objects
      .filter(({ kind }) => kind !== "Deployment" && kind !== "Job")
      .map(({ metadata }) => metadata.name),
    freeForm: { objects },
    ...(pools.length > 0 && { nodes: () => pools }),
    images: () => imagesNamedIn(objects, ["objects"]).filter(({ path }) => /containers$/i.test(String(path.at(-3)))),
    check: ({ self }) => runRules(manifestsRules, { id: key, manifests }, self.path),
  };
}

/** Each `image` in a structure, whether it is text or a `repository` with an optional `registry`. */
function imagesNamedIn(value: unknown, path: Path): Pull[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => imagesNamedIn(item, [...path, index]));
  if (!isMap(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const parts = isMap(item) ? [item.registry, item.repository] : [item];
    const address = key === "image" ? parts.filter((part) => typeof part === "string" && part !== "").join("/") : "";
    return address === "" ? imagesNamedIn(item, [...path, key]) : [{ address, path: [...path, key] }];
  });
}
