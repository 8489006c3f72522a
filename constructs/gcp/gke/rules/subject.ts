import type { AccessSpec, ClusterSpec, EndpointSpec, GkeFacts } from "../schema";
import type { NodePoolSpec } from "../node-pool";

export interface NodePoolSubject {
  readonly name: string;
  readonly pool: NodePoolSpec;
  readonly cluster: GkeFacts;
  /** Whether the cluster has a service account for a pool that names none. */
  readonly inheritsServiceAccount: boolean;
}

/** A cluster that a fleet makes, with what goes on it. */
export interface AddonsSubject extends ClusterSpec {
  readonly addons: object;
}

/** How a fleet's second stack reaches its cluster. */
export interface AccessSubject extends AccessSpec {
  readonly endpoint: EndpointSpec;
  readonly authorizedNetworks?: readonly string[];
  /** Whether Terraform Cloud runs the plan. */
  readonly isRemote: boolean;
}
