// Helm releases and groups of manifests, as things on a cluster.
import { isMap, isToken, runRules, valueAt, type Path } from "../../core";
import type { KubernetesObject } from "../fields";
import { INERT, type Installable, type Ordered, type Placed, type Pull, type ServedApi } from "../installable";
import { mirrored, type Mirrors } from "../mirrors";
import { speculativeProvider } from "../scheduling/nodes";
import { readWorkload } from "../scheduling/workloads";
import { manifestsRules, releaseRules } from "./rules";
import { podsMayNotRun } from "./rules/pods-may-not-run";
import { unschedulable } from "./rules/unschedulable";
import type { HelmReleaseSpec, ManifestsSpec } from "./schema";

/** A DaemonSet that matches no node is no mistake, and another controller may change its pods before it makes them. */
const JUDGED = /^(apps\/v1 (Deployment|StatefulSet|ReplicaSet)|batch\/v1 (Cron)?Job|v1 (Pod|ReplicationController))$/;

function common(section: string, key: string, spec: Ordered<Omit<ManifestsSpec, "objects">>): Installable {
  const { name = key, namespace, dependsOn = [], adopt, wait: waits } = spec;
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
    owns,
  };
}

/** `folder` is where a local chart's path starts, and `serves` what is known of the chart's CRDs. */
export function releaseInstallable(
  key: string,
  release: Ordered<HelmReleaseSpec>,
  { folder, mirrors, serves = [] }: { folder: string; mirrors: Mirrors; serves?: readonly ServedApi[] },
): Installable {
  const { chart, repository = chart, values } = release;
  return {
    ...common("releases", key, release),
    serves,
    software: [key, chart],
    freeForm: { values },
    chart: repository.includes("://") ? mirrored(repository, mirrors.charts) : undefined,
    // Only an image that the values name with its registry can be told.
    images: () => imagesNamedIn(values, ["values"]).filter(({ address }) => /^[^/]+\.[^/]+\//.test(address)),
    place: () => ({ ...INERT.place(), values }),
    check: ({ self }) => runRules(releaseRules, { id: key, release, folder }, self.path),
    podRules: [podsMayNotRun],
  };
}

export function manifestsInstallable(key: string, manifests: Ordered<ManifestsSpec>): Installable {
  const objects = isToken(manifests.objects) ? [] : manifests.objects;
  const pools = objects
    .filter(({ apiVersion, kind }) => kind === "NodePool" && apiVersion.startsWith("karpenter.sh/"))
    .map(({ kind, metadata }) =>
      speculativeProvider(kind, metadata.name, "is under manifests, where Keelson does not read it"),
    );
  const podsOf = (object: KubernetesObject, index: number): Placed["pods"] => {
    const isIdle = valueAt(object, ["spec", "replicas"]) === 0 || valueAt(object, ["spec", "suspend"]) === true;
    if (isIdle || !JUDGED.test(`${object.apiVersion} ${object.kind}`)) return [];
    const { workload } = readWorkload(object, manifests.namespace);
    return workload ? [{ workload, path: ["objects", index] }] : [];
  };
  return {
    ...common("manifests", key, manifests),
    objects,
    serves: objects.flatMap(definedBy),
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
    place: (nodes) => ({ ...INERT.place(), pods: nodes ? objects.flatMap(podsOf) : [] }),
    check: ({ self, cluster: { platform } }) =>
      runRules(manifestsRules, { id: key, manifests, kubernetesVersion: platform.kubernetesVersion }, self.path),
    podRules: [unschedulable],
  };
}

function definedBy(object: KubernetesObject): ServedApi[] {
  if (object.kind !== "CustomResourceDefinition") return [];
  const [group, kind] = [valueAt(object, ["spec", "group"]), valueAt(object, ["spec", "names", "kind"])];
  return typeof group === "string" && typeof kind === "string" ? [{ group, kinds: [kind] }] : [];
}

/** Each `image` in a structure, whether it is text or a `repository` with an optional `registry`. */
export function imagesNamedIn(value: unknown, path: Path): Pull[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => imagesNamedIn(item, [...path, index]));
  if (!isMap(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const parts = isMap(item) ? [item.registry, item.repository] : [item];
    const address = key === "image" ? parts.filter((part) => typeof part === "string" && part !== "").join("/") : "";
    return address === "" ? imagesNamedIn(item, [...path, key]) : [{ address, path: [...path, key] }];
  });
}
