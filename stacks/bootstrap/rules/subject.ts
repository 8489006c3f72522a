import type { FleetCluster } from "../../fleet/cluster-kind";

/** A cluster of any kind. The rules pass over one whose backend has no `bootstrap`. */
export type BootstrapSubject = FleetCluster<{
  readonly kind: string;
  readonly accountId?: string;
  readonly region?: string;
  readonly project?: string;
  readonly auth?: string;
  readonly assumeRole?: string;
  readonly impersonateServiceAccount?: string;
}>;

export function isBootstrapped({ fleet }: FleetCluster<unknown>): boolean {
  return fleet.backend?.cloud?.bootstrap !== undefined;
}
