import * as z from "zod";
import {
  checkAccess,
  checkAddonPorts,
  checkCluster,
  checkGkeContents,
  checkNodePools,
} from "../../constructs/gcp/gke/rules";
import {
  accessShape,
  clusterShape,
  existingClusterShape,
  addedPoolsShape,
  requiredPools,
} from "../../constructs/gcp/gke/schema";
import { gkeKey } from "../../constructs/gcp/fields";
import { chosenAddons, webhooksOf } from "../../constructs/addons";
import { gkeNodeSources } from "../../constructs/addons/node-sources";
import { realName, type ClusterKind, type FleetCluster } from "../fleet/cluster-kind";
import { hasEphemeralClientConfig } from "../fleet/registries";
import { clusterFacts } from "./facts";
import { checkContents, contentsShape } from "../contents/schema";
import { provisionsNodes } from "../../constructs/gcp/gke/compute";
import { knownAtSynth } from "../fleet/settings";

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

/** Whether Terraform Cloud runs this cluster's plans. */
export function runsRemotely({ fleet }: FleetCluster<unknown>): boolean {
  return fleet.backend?.cloud !== undefined;
}

/** Each add-on's namespace, given or default. */
function namespacesOf({ addons }: GkeClusterSpec): Record<string, { namespace: string }> {
  return Object.fromEntries(
    chosenAddons(addons, "gke").map(({ definition, settings }) => [
      definition.name,
      { namespace: settings.namespace ?? definition.namespace },
    ]),
  );
}

export const gkeKind: ClusterKind<GkeClusterSpec> = {
  name: gkeKey,
  schema: (settings) => {
    if (settings.existing) return existingGkeClusterSchema;
    return provisionsNodes(settings) ? newGkeClusterSchema : clusterWithPoolsSchema;
  },
  facts: clusterFacts,
  productionRules: () => (require("./production/rules") as typeof import("./production/rules")).productionRules,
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
  check: (cluster) => {
    const { spec } = cluster;
    return [
      ...(spec.existing
        ? checkNodePools(spec.nodePools, { location: spec.location, autopilot: spec.autopilot }, false)
        : [...checkCluster(spec), ...checkAddonPorts({ ...spec, webhooks: webhooksOf(spec.addons) })]),
      ...checkGkeContents({ ...spec, addons: namespacesOf(spec) }),
      ...checkAccess({
        ...spec,
        isRemote: runsRemotely(cluster),
        hasEphemeralToken: hasEphemeralClientConfig(cluster.fleet),
      }),
      ...checkContents(cluster, {
        nodes: spec.existing || provisionsNodes(spec) ? undefined : gkeNodeSources(spec.nodePools),
      }),
    ];
  },
};
