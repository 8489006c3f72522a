// What a checked cluster can run, and what it costs while it runs nothing.
import { supportOf } from "../constructs/aws/eks/fields";
import { LIST_PRICES, type Prices } from "../constructs/aws/prices";
import { GATEWAY_SERVICES, isNewNetwork, type NewNetworkSpec } from "../constructs/aws/vpc/schema";
import { count, isToken, known } from "../constructs/core";
import { offerOf, type NodeProvider } from "../constructs/kubernetes/scheduling/nodes";
import type { NewEksSpec } from "./eks/schema";
import type { CheckedCluster } from "./fleet/check-cluster";
import { resolveFleetCluster } from "./kinds";

/** In dollars an hour. An item whose price is not known has none. */
export interface FixedCost {
  readonly item: string;
  readonly hourly?: number;
}

export interface ClusterCapacity {
  readonly providers: readonly NodeProvider[];
  /** Whether these are all. A cluster that Keelson did not make may have any other nodes. */
  readonly isComplete: boolean;
  readonly fixedCosts: readonly FixedCost[];
}

export function capacityOf(cluster: CheckedCluster, prices?: Prices): ClusterCapacity {
  const { spec, resolved } = resolveFleetCluster(cluster, prices);
  const providers = resolved.nodes();
  const fixedCosts = spec.kind === "eks" && !spec.existing ? eksCosts(spec, providers) : [];
  return { providers, isComplete: !resolved.platform.existing, fixedCosts };
}

function eksCosts(spec: NewEksSpec, providers: readonly NodeProvider[]): FixedCost[] {
  const groups = providers.filter(({ kind }) => kind === "node group");
  return [...controlPlaneCosts(spec), ...networkCosts(spec), ...groups.flatMap((group) => groupCost(group, spec))];
}

export function natZones({ nat, natZone, zones }: NewNetworkSpec): readonly string[] {
  if (nat === "single") return natZone === undefined ? zones.toSorted().slice(0, 1) : [natZone];
  return nat === "none" ? [] : zones;
}

/** The services that get a VPC endpoint. */
export function endpointsOf({ endpoints }: NewNetworkSpec): string[] {
  return Object.keys(endpoints).filter((service) => endpoints[service]);
}

function controlPlaneCosts({ kubernetesVersion, support, controlPlaneTier = "standard" }: NewEksSpec): FixedCost[] {
  const isExtended =
    support !== "standard" && !isToken(kubernetesVersion) && supportOf(kubernetesVersion) !== "standard";
  return [
    { item: "control plane", hourly: LIST_PRICES.controlPlane },
    ...(isExtended ? [{ item: `extended support for ${kubernetesVersion}`, hourly: LIST_PRICES.extendedSupport }] : []),
    ...(controlPlaneTier === "standard" ? [] : [{ item: "provisioned control plane" }]),
  ];
}

function networkCosts({ network }: NewEksSpec): FixedCost[] {
  if (!isNewNetwork(network)) return [];
  const gateways = natZones(network).length;
  const endpoints = endpointsOf(network).filter((service) => !GATEWAY_SERVICES.includes(service)).length;
  return [
    {
      item: `${count(gateways, "NAT gateway")} with a public address${gateways > 1 ? " each" : ""}`,
      hourly: gateways * (LIST_PRICES.natGateway + LIST_PRICES.publicAddress),
    },
    {
      item: `${count(endpoints, "interface endpoint")} in ${count(network.zones.length, "zone")}`,
      hourly: endpoints * network.zones.length * LIST_PRICES.interfaceEndpoint,
    },
  ].filter(({ hourly }) => hourly > 0);
}

/** A group starts with its desired size, and launches the first of its types that EC2 can supply. */
function groupCost(provider: NodeProvider, { nodeGroups }: NewEksSpec): FixedCost[] {
  const { name, minNodes, machines } = provider;
  if (minNodes === 0) return [];
  const type = known(nodeGroups[name]?.instanceTypes[0]);
  const machine = machines.find((one) => one.name === type);
  const price = machine && offerOf(machine, provider)?.price;
  const size = minNodes === undefined || type === undefined ? "" : `: ${minNodes} × ${type}`;
  return [{ item: `node group ${name}${size}`, hourly: price && minNodes && price * minNodes }];
}
