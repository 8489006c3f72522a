import type { IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";
import { connectToGke } from "../../constructs/gcp/gke/connection.construct";
import { authOf } from "../../constructs/gcp/gke/schema";
import type { ClusterStack } from "../cluster-stack.construct";
import { runsRemotely, type FleetCluster } from "../fleet/cluster-kind";
import { hasEphemeralClientConfig } from "../fleet/registries";
import type { GkeClusterSpec } from "./schema";

/** A token lasts an hour, and a release should give up before it does. */
const LONGEST_WAIT_WITH_TOKEN = 50 * 60;

export function longestWaitOf(cluster: FleetCluster<GkeClusterSpec>): number | undefined {
  return authOf(cluster.spec, runsRemotely(cluster)) === "exec" ? undefined : LONGEST_WAIT_WITH_TOKEN;
}

export function connect(stack: ClusterStack, fleetCluster: FleetCluster<GkeClusterSpec>, cluster: IGkeCluster): void {
  const { spec } = fleetCluster;
  const auth = authOf(spec, runsRemotely(fleetCluster));
  connectToGke(
    stack,
    cluster,
    auth === "impersonate"
      ? { impersonateServiceAccount: stack.bind(spec.impersonateServiceAccount) }
      : { auth, ephemeralToken: hasEphemeralClientConfig(fleetCluster.fleet) },
  );
}
