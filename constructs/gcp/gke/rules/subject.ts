import type { Path } from "../../../core/path";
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
  /** The pod ports that the control plane calls, each with its add-on and its setting's path below `addons`. */
  readonly webhooks: readonly { readonly name: string; readonly port: number; readonly path: Path }[];
}

/** How a fleet's second stack reaches its cluster. */
export interface AccessSubject extends AccessSpec {
  readonly endpoint: EndpointSpec;
  readonly authorizedNetworks?: readonly string[];
  /** Whether Terraform Cloud runs the plan. */
  readonly isRemote: boolean;
  /** Whether `auth: token` comes from an ephemeral resource. */
  readonly hasEphemeralToken?: boolean;
}

/** What a fleet puts on a cluster, new or existing. */
export interface ContentsSubject extends Record<"addons" | "workloadRoles" | "releases", object> {
  readonly autopilot?: boolean;
  readonly manifests: Readonly<Record<string, { readonly objects: readonly unknown[] }>>;
}
