// Managed node groups and Fargate as sources of nodes.
import { hasToken, isToken, known } from "../../../core/tokens";
import { some } from "../../../core/wording";
import { GIB, MIB } from "../../../kubernetes/quantity";
import { OS, REGION, ZONE } from "../../../kubernetes/scheduling/labels";
import {
  ABSENT,
  cheapestFirst,
  commonLabel,
  inDoubt,
  hiddenByTokens,
  oneOf,
  refuseLinuxPod,
  someValue,
  UNKNOWN_LABEL,
  unlistedResource,
  type Machine,
  type NodeLabel,
  type NodeSupply,
} from "../../../kubernetes/scheduling/nodes";
import { instanceType, type InstanceType } from "../../instance-types";
import { addressLimitedPods, ec2Machine } from "../../instance-types/allocatable";
import type { RegionPrices } from "../../prices";
import type { EksFacts } from "../facts";
import { fargateTakes } from "../fargate";
import { efaCards } from "./efa";
import { isWindows } from "./images";
import { namePrefixOf, type NodeGroupSpec } from "./schema";

export interface GroupContext {
  readonly cluster: EksFacts;
  /** Whether something adds nodes to a group for pending pods. */
  readonly isScaled: boolean;
  readonly prices?: RegionPrices;
}

/** Labels that EKS and its cloud controller set, with values that only they know. */
const SET_BY_AWS =
  /^(eks\.amazonaws\.com\/(nodegroup-image|sourceLaunchTemplate)|topology\.k8s\.aws\/|node\.kubernetes\.io\/windows|k8s\.io\/|vpc\.amazonaws\.com\/)/;
/** User data with these settings changes what the node leaves for pods. */
const KUBELET_SIZING =
  /max-?pods|(kube|system)-?reserved|eviction-?hard|register-?with-?taints|node-taints|localStorage/i;

export function groupSupply(
  name: string,
  group: NodeGroupSpec,
  { cluster, isScaled, prices }: GroupContext,
): NodeSupply {
  const { instanceTypes, min, max, desired = min, spot, labels, taints, disk, userData = "" } = group;
  if (hasToken([instanceTypes, spot, disk.size, group.os, group.efa])) return hiddenByTokens("node group", name);

  const zones = group.subnetIds ? undefined : (group.zones ?? cluster.network?.zones);
  const region = known(cluster.region);
  const own = new Map<string, NodeLabel>([
    ...Object.entries(labels).map(([key, value]) => [key, oneOf(value)] as const),
    [OS, oneOf(isWindows(group) ? "windows" : "linux")],
    [REGION, region ? oneOf(region) : someValue()],
    [ZONE, zones && !hasToken(zones) ? oneOf(...zones) : someValue(region)],
    ["eks.amazonaws.com/capacityType", oneOf(spot ? "SPOT" : "ON_DEMAND")],
    ["eks.amazonaws.com/nodegroup", group.name ? oneOf(group.name) : someValue(namePrefixOf(name))],
  ]);
  const isOpen = (key: string): boolean => SET_BY_AWS.test(key) || userData.includes(key) || isToken(userData);

  const unlisted = instanceTypes.filter((type) => instanceType(type) === undefined);
  const doubt = [
    unlisted.length > 0 && `has ${some(unlisted)}, which Keelson's table of instance types lacks`,
    KUBELET_SIZING.test(userData) && "has user data that changes the kubelet's settings",
    typeof group.launchTemplate === "object" && "has a launch template that Keelson does not read",
  ].find((reason) => reason !== false);
  const isEmpty = desired === 0 && !isScaled;
  const supply: NodeSupply = {
    kind: "node group",
    name,
    machines: cheapestFirst(
      instanceTypes.flatMap((type) => instanceType(type) ?? []).map((type) => machineOf(type, group, cluster, prices)),
    ),
    taints,
    label: (key) => own.get(key) ?? commonLabel(key) ?? (isOpen(key) ? UNKNOWN_LABEL : ABSENT),
    zones: hasToken(zones) ? undefined : zones,
    capacityTypes: [spot ? "spot" : "on-demand"],
    minNodes: known(desired),
    maxNodes: known(max),
    doubt:
      doubt ?? (isEmpty ? "starts with no nodes, and the cluster has no cluster-autoscaler to add any" : undefined),
    otherMachines: (workload) => doubt ?? unlistedResource(workload),
    refuses: isWindows(group) ? refuseLinuxPod : undefined,
  };
  return hasToken([labels, taints, group.name]) ? inDoubt(supply) : supply;
}

function machineOf(type: InstanceType, group: NodeGroupSpec, { addresses }: EksFacts, prices?: RegionPrices): Machine {
  const hasPrefixes = addresses?.prefixDelegation && type.hypervisor !== "xen";
  const addressed = addressLimitedPods(type, addresses?.customNetworking ? 1 : 0, hasPrefixes ? 16 : 1);
  // Windows has only the addresses of its first interface. EKS caps the pods of any managed node.
  const maxPods = Math.min(
    isWindows(group) ? (type.addressesPerInterface ?? 1) - 1 : addressed,
    type.cpu < 30 ? 110 : 250,
  );
  const machine = ec2Machine(
    type,
    {
      maxPods,
      reservedPods: maxPods,
      disk: group.disk.size * GIB,
      efaInterfaces: group.efa ? efaCards(group.instanceTypes) : 0,
    },
    prices,
  );
  // Karpenter goes by its estimate of the memory. Here the scheduler goes by the real node, which may have up to all of it.
  return { ...machine, memoryMargin: [0, type.memoryMiB * MIB - (machine.capacity.memory ?? 0)] };
}

/** The largest pod that Fargate runs. It adds 256 MB to a pod's memory for the kubelet. */
const LARGEST_POD = { cpu: 16_000, memory: 120 * GIB - 256 * MIB, "ephemeral-storage": 175 * GIB, pods: 1 };

/** Fargate takes every pod that a profile selects, whatever else could run it. */
export function fargateSupply(cluster: EksFacts): NodeSupply {
  const own = new Map([
    [OS, oneOf("linux")],
    ["kubernetes.io/arch", oneOf("amd64")],
    ["eks.amazonaws.com/compute-type", oneOf("fargate")],
  ]);
  const size = { arch: "amd64", cpu: 16, memoryMiB: 120 * 1024, capacity: LARGEST_POD, allocatable: LARGEST_POD };
  return {
    kind: "Fargate",
    name: "profile",
    machines: [{ name: "Fargate", ...size }],
    taints: [],
    label: (key) => own.get(key) ?? UNKNOWN_LABEL,
    capacityTypes: ["on-demand"],
    launchesToFit: true,
    claims: ({ namespace, podLabels }) => fargateTakes(cluster, namespace, podLabels),
    refuses: ({ usesHost }) =>
      usesHost ? "runs no pod that is privileged, or that uses the host's network or ports" : undefined,
  };
}
