// What `$cluster` can name on GKE.
import { known } from "../../constructs/core/tokens";
import { regionOf } from "../../constructs/gcp/fields";
import type { IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";
import type { ClusterKind } from "../fleet/cluster-kind";
import type { FactSources } from "../fleet/forms.construct";

export const clusterFacts: ClusterKind<unknown>["facts"] = (setting) => {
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

export function factSources(cluster: IGkeCluster): FactSources {
  return { endpoint: () => cluster.endpoint };
}
