import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import type { Construct } from "constructs";
import { grantsOf, grantsOfRole } from "../../constructs/addons/identity";
import { isAddon } from "../../constructs/addons/installable";
import { ExistingGkeCluster, type IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";
import { GkeCluster } from "../../constructs/gcp/gke/cluster.construct";
import { connectToGke } from "../../constructs/gcp/gke/connection.construct";
import type { GkePoolSpec } from "../../constructs/gcp/gke/node-pool";
import { GkeNodePool } from "../../constructs/gcp/gke/node-pool.construct";
import { clusterShape, gkeAuthOf, type GkePlatform, type GkeSpec } from "../../constructs/gcp/gke/schema";
import { apisOfGrants } from "../../constructs/gcp/gke/workload-identity";
import { ClusterStack } from "../cluster-stack.construct";
import { addContents, type ClusterContext } from "../contents/contents.construct";
import { realName, runsRemotely, type FleetCluster, type ResolvedFleetCluster } from "../fleet/cluster-kind";
import { gkeKubeconfigCommand } from "../kubeconfig";
import { gkeFactSources, type GkeClusterSpec } from "./schema";

export function addGkeStacks(scope: Construct, cluster: ResolvedFleetCluster<GkeClusterSpec>): ClusterStack[] {
  const { spec } = cluster;
  if (spec.existing) return [addAddonsStack(scope, cluster)];
  const infra = addInfraStack(scope, { ...cluster, spec });
  const addons = addAddonsStack(scope, cluster);
  addons.addDependency(infra);
  return [infra, addons];
}

function addInfraStack(scope: Construct, fleetCluster: ResolvedFleetCluster<GkeClusterSpec & GkeSpec>): ClusterStack {
  const { spec } = fleetCluster;
  const name = realName(fleetCluster);
  const stack = new ClusterStack(scope, fleetCluster, "infra");
  addGoogleProvider(stack, spec);
  const settings = Object.fromEntries(Object.entries(spec).filter(([key]) => key in clusterShape)) as GkeSpec;
  const cluster = new GkeCluster(stack.checked, "cluster", {
    name,
    ...stack.bind({ ...settings, transform: spec.transform }),
    enableApis: apisToEnable(fleetCluster),
  });
  stack.offerFacts(gkeFactSources(cluster));

  const { project, location } = cluster;
  const credentials = gkeKubeconfigCommand({ name, project, location, endpoint: spec.endpoint });
  const sshKeys = Object.entries(cluster.nodePools).flatMap(([pool, { sshKeyName }]) =>
    sshKeyName === undefined ? [] : [[pool, sshKeyName] as const],
  );
  stack.addOutput("cluster_name", "The cluster's name.", cluster.name);
  stack.addOutput("cluster_endpoint", "The API server's URL.", cluster.endpoint);
  stack.addOutput("kubeconfig_command", "Adds the cluster to your kubeconfig.", credentials.join(" "));
  stack.addOutput("network_id", "The VPC.", cluster.networkId);
  stack.addOutput("subnetwork_id", "The nodes' subnet.", cluster.subnetworkId);
  stack.addOutput("node_service_account", "The nodes' service account.", cluster.nodeServiceAccount);
  // A transform takes it away from a migrated cluster that never had Workload Identity.
  if (cluster.cluster.workloadIdentityConfigInput)
    stack.addOutput("workload_pool", "The Workload Identity pool.", cluster.workloadPool);
  const pools = Object.keys(cluster.nodePools)
    .sort()
    .map((key) => cluster.nodePools[key]?.nodePool.name);
  stack.addOutput("node_pools", "The names of the node pools in GKE.", pools);
  if (cluster.notificationTopic !== undefined) {
    stack.addOutput(
      "notification_topic",
      "The Pub/Sub topic of the cluster's notifications.",
      cluster.notificationTopic,
    );
  }
  if (sshKeys.length > 0) {
    stack.addOutput("ssh_key_names", "The name of each pool's SSH key.", Object.fromEntries(sshKeys));
  }
  return stack;
}

/** The second stack calls some APIs too, and the first turns them on. */
export function apisToEnable({
  spec: { enableApis, workloadRoles },
  resolved,
}: ResolvedFleetCluster<GkeClusterSpec & GkeSpec>): GkeSpec["enableApis"] {
  if (enableApis === false) return false;
  const grants = [
    ...resolved.installed.filter(isAddon).flatMap(grantsOf),
    ...Object.values(workloadRoles).flatMap(grantsOfRole),
  ];
  return [...(enableApis === true ? [] : enableApis), ...apisOfGrants(grants)];
}

function addAddonsStack(scope: Construct, fleetCluster: ResolvedFleetCluster<GkeClusterSpec>): ClusterStack {
  const { spec } = fleetCluster;
  const name = realName(fleetCluster);
  const stack = new ClusterStack(scope, fleetCluster, "addons", { longestWait: longestWaitOf(fleetCluster) });
  addGoogleProvider(stack, spec);
  const { project, location, endpoint, autopilot } = spec;
  const cluster = new ExistingGkeCluster(
    stack.checked,
    "cluster",
    {
      name,
      ...stack.bind({ project, location, endpoint, autopilot, transform: spec.existing ? spec.transform : undefined }),
    },
    // Of a cluster that the first stack makes, only these reach the second's output.
    { ...(fleetCluster.resolved.platform as GkePlatform), ...stack.bind({ name, project, location }) },
  );
  stack.offerFacts(gkeFactSources(cluster));
  connectStack(stack, fleetCluster, cluster);
  // Added pools are in this stack, so that taking the last one out of the file destroys it, and leaves no stack behind.
  const add: ClusterContext["add"] = ({ name: pool = "" }) =>
    new GkeNodePool(stack.checked, `pool-${pool}`, {
      ...stack.bind(spec.nodePools[pool] as GkePoolSpec),
      name: pool,
      cluster,
    });
  addContents(stack, fleetCluster, { gke: cluster, add });
  return stack;
}

function addGoogleProvider(stack: ClusterStack, { project, impersonateServiceAccount }: GkeClusterSpec): void {
  stack.addProvider(GoogleProvider, stack.bind({ project, impersonateServiceAccount }));
}

/** A token lasts an hour, and a release should give up before it does. */
const LONGEST_WAIT_WITH_TOKEN = 50 * 60;

function longestWaitOf(cluster: FleetCluster<GkeClusterSpec>): number | undefined {
  return gkeAuthOf(cluster.spec, runsRemotely(cluster)) === "exec" ? undefined : LONGEST_WAIT_WITH_TOKEN;
}

function connectStack(stack: ClusterStack, fleetCluster: FleetCluster<GkeClusterSpec>, cluster: IGkeCluster): void {
  const { spec } = fleetCluster;
  const auth = gkeAuthOf(spec, runsRemotely(fleetCluster));
  connectToGke(
    stack,
    cluster,
    auth === "impersonate" ? { impersonateServiceAccount: stack.bind(spec.impersonateServiceAccount) } : { auth },
  );
}
