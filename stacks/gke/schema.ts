import * as z from "zod";
import { known, runRules } from "../../constructs/core";
import { gkeKey, regionOf } from "../../constructs/gcp/fields";
import type { IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";
import { gkePlatform, poolInstallable } from "../../constructs/gcp/gke/platform";
import { gkeLoginRules } from "../../constructs/gcp/gke/rules";
import {
  addedPoolsShape,
  clusterShape,
  existingGkeShape,
  gkeAccessShape,
  gkeAuthOf,
  provisionsNodes,
  requiredPools,
} from "../../constructs/gcp/gke/schema";
import type { Installable } from "../../constructs/kubernetes/installable";
import { contentsShape, resolveContents } from "../contents/schema";
import { realName, runsRemotely, type ClusterKind } from "../fleet/cluster-kind";
import type { FactSources } from "../fleet/intrinsics.construct";
import { knownAtSynth } from "../fleet/settings";

// What `$cluster` can name on GKE.

const gkeClusterFacts: ClusterKind<unknown>["facts"] = (setting) => {
  const [project, location, kubernetesVersion] = ["project", "location", "kubernetesVersion"].map(setting);
  return {
    project,
    location,
    workloadPool: `${project}.svc.id.goog`,
    endpoint: undefined,
    ...(location && known(location) && { region: regionOf(location) }),
    ...(kubernetesVersion && { kubernetesVersion }),
  };
};

export function gkeFactSources(cluster: IGkeCluster): FactSources {
  return { endpoint: () => cluster.endpoint };
}

const kindShape = {
  /** A Google Kubernetes Engine cluster. */
  kind: z.literal("gke"),
  /** The cluster's name in GKE. Defaults to its key. */
  name: knownAtSynth(gkeKey).optional(),
};

export const newGkeClusterSchema = z.strictObject({
  ...kindShape,
  /** Whether the cluster exists already. @default false */
  existing: z.literal(false).default(false),
  ...clusterShape,
  ...gkeAccessShape,
  ...contentsShape,
});

export const existingGkeClusterSchema = z.strictObject({
  ...kindShape,
  /** Looks the cluster up, and manages only what goes on top. */
  existing: z.literal(true),
  ...existingGkeShape,
  ...addedPoolsShape,
  ...gkeAccessShape,
  ...contentsShape,
});

const clusterWithPoolsSchema = newGkeClusterSchema.extend(requiredPools);

export const gkeClusterSchema = z.union([newGkeClusterSchema, existingGkeClusterSchema]);
export type GkeClusterSpec = z.output<typeof gkeClusterSchema>;
export type GkeClusterInput = z.input<typeof gkeClusterSchema>;

export const gkeKind: ClusterKind<GkeClusterSpec> = {
  name: gkeKey,
  schema: (settings) => {
    if (settings.existing) return existingGkeClusterSchema;
    return provisionsNodes(settings) ? newGkeClusterSchema : clusterWithPoolsSchema;
  },
  facts: gkeClusterFacts,
  // A new cluster's network and service account are named after it, and those names span the project.
  claims: (cluster) => {
    const { project, location, existing } = cluster.spec;
    return [
      {
        what: "the name",
        name: realName(cluster),
        scope: existing ? `${project} ${location}` : project,
        path: ["name"],
      },
    ];
  },
  upgradeStep: (cluster, next) => (require("./upgrade") as typeof import("./upgrade")).gkeUpgradeStep(cluster, next),
  check: ({ spec }) => runRules(gkeLoginRules, spec),
  resolve: (cluster) => {
    const { spec } = cluster;
    const platform = gkePlatform({ ...spec, name: realName(cluster) }, spec.transform);
    const isRemote = runsRemotely(cluster);
    const auth = gkeAuthOf(spec, isRemote);
    const connection = { auth, isRemote };
    const added = Object.entries(spec.existing ? spec.nodePools : {});
    const ownOf = (): Installable[] =>
      added.map(([name, pool]) => poolInstallable(name, pool, platform, false, spec.transform));
    return { ...cluster, resolved: resolveContents(cluster, platform, { connection, ownOf }) };
  },
};
