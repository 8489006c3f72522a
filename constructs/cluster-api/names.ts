// The names that Cluster API's objects and the workflows get. They are in users' clusters: never change one.
import { literalName, shorten } from "../core";
import { RELEASE_NAME_LIMIT } from "../kubernetes/helm/schema";

/** Stands for the cluster's name in what a workflow applies, until the name has been checked. */
export const NAME_MARK = "((keelson:cluster))";
/** Stands for whether the cluster is one of those that are declared. */
export const DECLARED_MARK = "((keelson:declared))";

export const TEMPLATE_LABEL = "keelson/template";
export const DECLARED_LABEL = "keelson/declared";
export const MACHINE_POOL_LABEL = "keelson/machine-pool";
export const CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name";

export const DELETE_WORKFLOW = "delete-cluster";
export const STATUS_WORKFLOW = "cluster-status";
export const CHART_RELEASE_PREFIX = "capi-";

/** Cluster API copies the names of clusters and pools into label values. */
export const LABEL_LIMIT = 63;
const POOL_INFIX = "-mp-";

export const workloadClusterName = literalName(
  /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/,
  "a name for a Cluster API cluster",
  'Use up to 63 lower-case letters, digits and "-". Start with a letter, and end with a letter or digit.',
);

// With "mp" as a word of a pool's name, two clusters' pools could come to share a name, and so an Auto Scaling group.
export const poolName = literalName(
  /^(?!(.*-)?mp(-|$))[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$/,
  "a name for a machine pool",
  'Use up to 40 lower-case letters, digits and "-", with a letter or digit at each end, and not the word "mp".',
);

export const templateName = literalName(
  /^[a-z0-9]([-a-z0-9]{0,36}[a-z0-9])?$/,
  "a name for a cluster template",
  'Use up to 38 lower-case letters, digits and "-", with a letter or digit at each end.',
);

export function createWorkflowName(template: string): string {
  return `create-cluster-${template}`;
}

export function requestName(cluster: string): string {
  return shorten(`request-${cluster}`, RELEASE_NAME_LIMIT);
}

export function machinePoolName(pool: string, cluster = NAME_MARK): string {
  return cluster + POOL_INFIX + pool;
}

/** The longest name that a cluster of this template can have. */
export function longestClusterName({ machinePools, chart }: { machinePools: object; chart?: object }): number {
  return Math.min(
    chart ? RELEASE_NAME_LIMIT - CHART_RELEASE_PREFIX.length : LABEL_LIMIT,
    ...Object.keys(machinePools).map((pool) => LABEL_LIMIT - machinePoolName(pool, "").length),
  );
}
