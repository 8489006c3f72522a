import * as z from "zod";
import { checkAccess, checkAddonPorts, checkCluster } from "../../constructs/gcp/gke/rules";
import { accessShape, clusterShape, existingClusterShape } from "../../constructs/gcp/gke/schema";
import { gkeKey } from "../../constructs/gcp/fields";
import { webhooksOf } from "../../constructs/addons";
import { gkeNodeSources } from "../../constructs/addons/node-sources";
import type { ClusterKind, FleetCluster } from "../fleet/cluster-kind";
import { checkContents, contentsShape } from "../contents/schema";

const kindShape = {
  /** A Google Kubernetes Engine cluster. */
  kind: z.literal("gke"),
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
  ...accessShape,
  ...contentsShape,
});

export const gkeClusterSchema = z.union([newGkeClusterSchema, existingGkeClusterSchema]);
export type GkeClusterSpec = z.output<typeof gkeClusterSchema>;
export type GkeClusterInput = z.input<typeof gkeClusterSchema>;

/** Whether Terraform Cloud runs this cluster's plans. */
export function runsRemotely({ fleet }: FleetCluster<unknown>): boolean {
  return fleet.backend?.cloud !== undefined;
}

export const gkeKind: ClusterKind<GkeClusterSpec> = {
  name: gkeKey,
  schema: ({ existing }) => (existing ? existingGkeClusterSchema : newGkeClusterSchema),
  check: (cluster) => {
    const { spec } = cluster;
    return [
      ...(spec.existing
        ? []
        : [...checkCluster(spec), ...checkAddonPorts({ ...spec, webhooks: webhooksOf(spec.addons) })]),
      ...checkAccess({ ...spec, isRemote: runsRemotely(cluster) }),
      ...checkContents(cluster, { nodes: spec.existing ? undefined : gkeNodeSources(spec.nodePools) }),
    ];
  },
};
