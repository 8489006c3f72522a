// The parts of a cluster's own network that cost money, and that a picture of it shows.
import { isNewNetwork, type NewNetworkSpec } from "../../constructs/aws/vpc/schema";
import type { FleetCluster } from "../fleet/cluster-kind";
import { networkOf } from "./isolation";
import type { EksClusterSpec } from "./schema";

export function natZones({ nat, natZone, zones }: NewNetworkSpec): readonly string[] {
  if (nat === "single") return natZone === undefined ? zones.toSorted().slice(0, 1) : [natZone];
  return nat === "none" ? [] : zones;
}

/** The services that get a VPC endpoint. */
export function endpointsOf(cluster: FleetCluster<Exclude<EksClusterSpec, { existing: true }>>): string[] {
  const network = networkOf(cluster);
  return isNewNetwork(network) ? Object.keys(network.endpoints).filter((service) => network.endpoints[service]) : [];
}
