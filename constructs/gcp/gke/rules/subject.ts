import type { Connection } from "../../../kubernetes/cluster";
import type { Installable } from "../../../kubernetes/installable";
import type { NodePoolSpec } from "../node-pool";
import type { ClusterSpec, EndpointSpec, GkeFacts } from "../schema";

export interface NodePoolSubject {
  readonly name: string;
  readonly pool: NodePoolSpec;
  readonly cluster: GkeFacts;
  /** Whether the cluster has a service account for a pool that names none. */
  readonly inheritsServiceAccount: boolean;
}

/** One thing on a cluster. Paths start at its settings. */
export interface GkeInstalledSubject {
  readonly self: Installable;
  readonly autopilot: boolean;
  /** The settings of a cluster that Keelson makes. */
  readonly made?: ClusterSpec;
}

/** How Terraform reaches a cluster. */
export interface AccessSubject extends Connection {
  readonly endpoint: EndpointSpec;
  readonly authorizedNetworks?: readonly string[];
}
