// Auto Mode's pools as sources of nodes. AWS does not publish its reservations, so they count as Bottlerocket's.
import { BUILT_IN_TAINTS, type BuiltInPool } from "../../aws/eks/auto-mode";
import { hasToken } from "../../core/tokens";
import { hiddenByTokens, type NodeSupply } from "../../kubernetes/scheduling/nodes";
import { ARCH, AUTO_MODE_GROUP, CAPACITY_TYPE } from "../model/labels";
import { poolSupply, type LaunchContext } from "../model/launchable";
import type { NodeClassSpec } from "../node-pools/class-schema";
import type { NodePoolSpec } from "../node-pools/pool-schema";
import {
  AUTO_MODE_CLASS,
  BUILT_IN_CLASS,
  type AutoModeClassSpec,
  type AutoModePoolSpec,
  type AutoModePoolsSpec,
} from "./schema";

type AutoMode = AutoModePoolsSpec & { readonly builtInPools?: readonly BuiltInPool[] };

export function autoModeSupplies(
  { builtInPools = [], nodePools, nodeClasses }: AutoMode,
  context: LaunchContext,
): NodeSupply[] {
  if (hasToken(builtInPools)) return [hiddenByTokens("NodePool", "of Auto Mode")];
  const pools = [...builtInPools.map((name) => [name, builtInPool(name)] as const), ...Object.entries(nodePools)];
  return pools.map(([name, pool]) => {
    const { template } = pool;
    const nodeClassRef = { ...template.spec.nodeClassRef, ...AUTO_MODE_CLASS };
    const grouped: AutoModePoolSpec = { ...pool, template: { ...template, spec: { ...template.spec, nodeClassRef } } };
    return poolSupply(name, grouped as NodePoolSpec, asKarpenterClass(nodeClasses[nodeClassRef.name]), context);
  });
}

/** As the EKS user guide describes the two. */
function builtInPool(name: BuiltInPool): AutoModePoolSpec {
  return {
    template: {
      spec: {
        nodeClassRef: { name: BUILT_IN_CLASS },
        taints: [...BUILT_IN_TAINTS[name]],
        requirements: [
          { key: CAPACITY_TYPE, operator: "In", values: ["on-demand"] },
          { key: `${AUTO_MODE_GROUP}/instance-category`, operator: "In", values: ["c", "m", "r"] },
          { key: `${AUTO_MODE_GROUP}/instance-generation`, operator: "Gt", values: ["4"] },
          { key: ARCH, operator: "In", values: name === "system" ? ["amd64", "arm64"] : ["amd64"] },
        ],
      },
    },
  };
}

function asKarpenterClass({
  subnetSelectorTerms,
  placementGroupSelector,
  ephemeralStorage,
  ...rest
}: AutoModeClassSpec = {}): NodeClassSpec {
  return {
    amiSelectorTerms: [{ alias: "bottlerocket@latest" }],
    subnetSelectorTerms,
    placementGroupSelector,
    capacityReservationSelectorTerms: rest.capacityReservationSelectorTerms,
    blockDeviceMappings: [{ rootVolume: true, ebs: { volumeSize: ephemeralStorage?.size ?? "80Gi" } }],
  };
}
