import * as z from "zod";
import { runRules } from "../../constructs/core/rule";
import { gkeKey } from "../../constructs/gcp/fields";
import { provisionsNodes } from "../../constructs/gcp/gke/compute";
import { gkePlatform, poolInstallable } from "../../constructs/gcp/gke/platform";
import { gkeLoginRules } from "../../constructs/gcp/gke/rules";
import {
  accessShape,
  addedPoolsShape,
  authOf,
  clusterShape,
  existingClusterShape,
  requiredPools,
} from "../../constructs/gcp/gke/schema";
import type { Installable } from "../../constructs/kubernetes/installable";
import { contentsShape, resolveContents } from "../contents/schema";
import { realName, runsRemotely, type ClusterKind } from "../fleet/cluster-kind";
import { hasEphemeralClientConfig } from "../fleet/registries";
import { knownAtSynth } from "../fleet/settings";
import { clusterFacts } from "./facts";

const kindShape = {
  /** A Google Kubernetes Engine cluster. */
  kind: z.literal("gke"),
  /** The cluster's name in GKE. Defaults to its key, which always names its stacks. */
  name: knownAtSynth(gkeKey).optional(),
};

export const newGkeClusterSchema = z.strictObject({
  ...kindShape,
  /** Whether the cluster exists already. @default false */
  existing: z.literal(false).default(false),
  ...clusterShape,
  ...accessShape,
  ...contentsShape,
});

export const existingGkeClusterSchema = z.strictObject({
  ...kindShape,
  /** Looks the cluster up, and manages only what goes on top. */
  existing: z.literal(true),
  ...existingClusterShape,
  ...addedPoolsShape,
  ...accessShape,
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
  facts: clusterFacts,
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
  upgradeStep: (cluster, next) => (require("./upgrade") as typeof import("./upgrade")).upgradeStep(cluster, next),
  check: ({ spec }) => runRules(gkeLoginRules, spec),
  resolve: (cluster) => {
    const { spec, fleet } = cluster;
    const platform = gkePlatform({ ...spec, name: realName(cluster) }, spec.transform);
    const isRemote = runsRemotely(cluster);
    const auth = authOf(spec, isRemote);
    const connection = { auth, isRemote, storesToken: auth === "token" && !hasEphemeralClientConfig(fleet) };
    const added = Object.entries(spec.existing ? spec.nodePools : {});
    const ownOf = (): Installable[] =>
      added.map(([name, pool]) => poolInstallable(name, pool, platform, false, spec.transform));
    return { ...cluster, resolved: resolveContents(cluster, platform, { connection, ownOf }) };
  },
};
