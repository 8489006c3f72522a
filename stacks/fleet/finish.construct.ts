import { refuseAny, type ClusterStack } from "../cluster-stack.construct";
import type { CheckedCluster } from "./check-cluster";
import { logInToRegistries } from "./registries.construct";

/** What needs all of a cluster's resources to be there. */
export function finishCluster(stacks: readonly ClusterStack[], cluster: CheckedCluster): void {
  const addons = stacks.at(-1);
  if (addons && cluster.spec.registries) logInToRegistries(addons, cluster);
  refuseAny(cluster, addons?.transforms.unmatched() ?? []);
}
