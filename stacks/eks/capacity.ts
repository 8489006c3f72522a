import { factsOf, type EksFacts } from "../../constructs/aws/eks/facts";
import { fargateSupply, groupSupply } from "../../constructs/aws/eks/node-groups/supply";
import { supportOf } from "../../constructs/aws/eks/versions";
import { LIST_PRICES, type RegionPrices } from "../../constructs/aws/prices";
import { GATEWAY_SERVICES, isNewNetwork } from "../../constructs/aws/vpc/schema";
import { mapAt } from "../../constructs/core/differences";
import { isToken, known } from "../../constructs/core/tokens";
import { count } from "../../constructs/core/wording";
import { autoModeSupplies } from "../../constructs/karpenter/auto-mode/supply";
import { poolSupply } from "../../constructs/karpenter/model/launchable";
import { networkSettings, withPrefixes } from "../../constructs/karpenter/network";
import type { KarpenterSpec } from "../../constructs/karpenter/schema";
import {
  offerOf,
  unknownSupply,
  type ClusterCapacity,
  type NodeSupply,
} from "../../constructs/kubernetes/scheduling/nodes";
import { realName, type FleetCluster } from "../fleet/cluster-kind";
import { endpointsOf, natZones } from "./network";
import type { EksClusterSpec } from "./schema";

type NewCluster = Exclude<EksClusterSpec, { existing: true }>;
type Cost = ClusterCapacity["fixedCosts"][number];

export function eksCapacity(fleetCluster: FleetCluster<EksClusterSpec>, prices?: RegionPrices): ClusterCapacity {
  const { spec } = fleetCluster;
  const name = realName(fleetCluster);
  const cluster = factsOf({ ...spec, name });
  const pools = [
    ...(spec.karpenter ? karpenterSupplies(spec.karpenter, cluster, prices) : []),
    ...(spec.autoMode ? autoModeSupplies(spec.autoMode, { cluster, prices }) : []),
  ];
  if (spec.existing) return { supplies: pools, isComplete: false, fixedCosts: [] };

  const isScaled = Boolean(spec.addons["cluster-autoscaler"]);
  const groups = Object.entries(spec.nodeGroups).map(([key, group]) =>
    groupSupply(key, group, { cluster, isScaled, prices }),
  );
  return {
    supplies: [
      ...groups,
      ...pools,
      ...(Object.keys(spec.fargateProfiles).length > 0 ? [fargateSupply(cluster)] : []),
      ...(spec.remoteNetworks
        ? [unknownSupply("network", "of hybrid nodes", "has machines that only its owner knows")]
        : []),
    ],
    isComplete: true,
    fixedCosts: [
      ...controlPlaneCosts(spec),
      ...networkCosts({ ...fleetCluster, spec }),
      ...groups.flatMap((group) => groupCost(group, spec)),
    ],
  };
}

function karpenterSupplies(karpenter: KarpenterSpec, cluster: EksFacts, prices?: RegionPrices): NodeSupply[] {
  const { nodePools, nodeClasses, nodeOverlays } = withPrefixes(karpenter, cluster);
  const settings = { ...networkSettings(karpenter, cluster), ...mapAt(karpenter.values, "settings") };
  const added = Object.values(nodeOverlays).flatMap(({ capacity = {} }) => Object.keys(capacity));
  return Object.entries(nodePools).map(([name, pool]) => {
    const supply = poolSupply(name, pool, nodeClasses[pool.template?.spec?.nodeClassRef?.name], {
      cluster,
      settings,
      prices,
    });
    const otherMachines: NodeSupply["otherMachines"] = (workload, term) => {
      const resource = added.find((one) => one in workload.requests);
      return resource ? `may get ${resource} from a NodeOverlay` : supply.otherMachines?.(workload, term);
    };
    return added.length > 0 ? { ...supply, otherMachines } : supply;
  });
}

function controlPlaneCosts({ kubernetesVersion, support, controlPlaneTier = "standard" }: NewCluster): Cost[] {
  const isExtended =
    support !== "standard" && !isToken(kubernetesVersion) && supportOf(kubernetesVersion) !== "standard";
  return [
    { item: "control plane", hourly: LIST_PRICES.controlPlane },
    ...(isExtended ? [{ item: `extended support for ${kubernetesVersion}`, hourly: LIST_PRICES.extendedSupport }] : []),
    ...(controlPlaneTier === "standard" ? [] : [{ item: "provisioned control plane" }]),
  ];
}

function networkCosts(cluster: FleetCluster<NewCluster>): Cost[] {
  const { network } = cluster.spec;
  if (!isNewNetwork(network)) return [];
  const gateways = natZones(network).length;
  const endpoints = endpointsOf(cluster).filter((service) => !GATEWAY_SERVICES.includes(service)).length;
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
function groupCost(supply: NodeSupply, { nodeGroups }: NewCluster): Cost[] {
  const { name, minNodes, machines } = supply;
  if (minNodes === 0) return [];
  const type = known(nodeGroups[name]?.instanceTypes[0]);
  const machine = machines.find((one) => one.name === type);
  const price = machine && offerOf(machine, supply)?.price;
  const size = minNodes === undefined || type === undefined ? "" : `: ${minNodes} × ${type}`;
  return [{ item: `node group ${name}${size}`, hourly: price && minNodes && price * minNodes }];
}
