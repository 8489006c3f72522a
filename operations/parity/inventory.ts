import { mapValues, type AnyMap } from "../../constructs/core/maps";
import { shortHash } from "../../constructs/core/names";
import type { Api } from "../live/api";
import { liveReleases } from "../live/helm";
import { field, fullName, TYPES, type KubernetesObject } from "../live/objects";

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
  const byName = (objects: KubernetesObject[]): Record<string, KubernetesObject> =>
    Object.fromEntries(objects.map((object) => [fullName(object.metadata), object]));
  const live = {
    crds: mapValues(byName(crds), describeCrd),
    releases: Object.fromEntries(
      releases.map(({ chart, version, status, ...place }) => [fullName(place), { chart, version, status }]),
    ),
    applications: mapValues(byName(applications), describeApplication),
  };
  return { live: JSON.parse(JSON.stringify(live)) as AnyMap };
}

function describeCrd(crd: KubernetesObject): AnyMap {
  const served = (field<CrdVersion[]>(crd, "spec.versions") ?? []).filter((version) => version.served);
  return {
    storage: served.find((version) => version.storage)?.name,
    // The server writes keys in order, so equal schemas have equal hashes.
    schemas: Object.fromEntries(served.map(({ name, schema }) => [name, shortHash(JSON.stringify(schema ?? null))])),
  };
}

function describeApplication(application: KubernetesObject): AnyMap {
  const sources = field<AnyMap[]>(application, "spec.sources") ?? [field<AnyMap>(application, "spec.source") ?? {}];
  return {
    sources: sources.map(({ repoURL, chart, path, targetRevision }) => ({ repoURL, chart, path, targetRevision })),
    namespace: field(application, "spec.destination.namespace"),
    sync: field(application, "status.sync.status"),
    health: field(application, "status.health.status"),
  };
}
