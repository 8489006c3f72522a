// Managed node groups as sources of nodes.
import { hasToken, isToken, known, some } from "../../../core";
import { GIB, MIB } from "../../../kubernetes/quantity";
import { OS, REGION, ZONE } from "../../../kubernetes/scheduling/labels";
import {
  ABSENT,
  cheapestFirst,
  commonLabel,
  markUnknown,
  oneOf,
  refuseLinuxPod,
  someValue,
  UNKNOWN_LABEL,
  unlistedResource,
  type Machine,
  type NodeLabel,
  type NodeProvider,
} from "../../../kubernetes/scheduling/nodes";
import { instanceType, type InstanceType } from "../../instance-types";
import { addressLimitedPods, ec2Machines } from "../../instance-types/allocatable";
import { volumesPrice, type RegionPrices } from "../../prices";
import type { EksFacts } from "../facts";
import { maxPodsOn } from "../networking/vpc-cni";
import { efaCards, isWindows, labelsOf } from "./images";
import { namePrefixOf, type NodeGroupSpec } from "./schema";

/** Labels that EKS and its cloud controller set, with values that only they know. */
const SET_BY_AWS =
  /^(eks\.amazonaws\.com\/(nodegroup-image|sourceLaunchTemplate)|topology\.k8s\.aws\/|node\.kubernetes\.io\/windows|k8s\.io\/|vpc\.amazonaws\.com\/)/;
/** User data with these settings changes what the node leaves for pods. */
const KUBELET_SIZING =
  /max-?pods|(kube|system)-?reserved|eviction-?hard|register-?with-?taints|node-taints|localStorage/i;

export function groupProvider(
  name: string,
  group: NodeGroupSpec,
  cluster: EksFacts,
  prices?: RegionPrices,
): NodeProvider {
  const realName = group.name ?? group.existingName;
  const { instanceTypes, min, max, desired = min, spot, taints, disk, userData = "" } = group;
  const labels = labelsOf(group);
  const basics = {
    kind: "node group",
    name,
    taints: isToken(taints) ? [] : taints,
    minNodes: known(desired),
    needsAutoscaler: true,
    refuses: isWindows(group) ? refuseLinuxPod : undefined,
  };
  if (hasToken([instanceTypes, spot, disk.size, group.os, group.efa])) return markUnknown(basics);

  const zones = group.subnetIds ? undefined : (group.zones ?? cluster.network?.zones);
  const region = known(cluster.region);
  const own = new Map<string, NodeLabel>([
    ...Object.entries(labels).map(([key, value]) => [key, oneOf(value)] as const),
    [OS, oneOf(isWindows(group) ? "windows" : "linux")],
    [REGION, region ? oneOf(region) : someValue()],
    [ZONE, zones && !hasToken(zones) ? oneOf(...zones) : someValue(region)],
    ["eks.amazonaws.com/capacityType", oneOf(spot ? "SPOT" : "ON_DEMAND")],
    ["eks.amazonaws.com/nodegroup", realName ? oneOf(realName) : someValue(namePrefixOf(name))],
  ]);
  const isOpen = (key: string): boolean => SET_BY_AWS.test(key) || userData.includes(key) || isToken(userData);

  const unlisted = instanceTypes.filter((type) => instanceType(type) === undefined);
  const doubt = [
    unlisted.length > 0 && `has ${some(unlisted)}, which Keelson's table of instance types lacks`,
    KUBELET_SIZING.test(userData) && "has user data that changes the kubelet's settings",
    typeof group.launchTemplate === "object" && "has a launch template that Keelson does not read",
  ].find((reason) => reason !== false);
  const provider: NodeProvider = {
    ...basics,
    machines: cheapestFirst(
      instanceTypes.flatMap((type) => instanceType(type) ?? []).map((type) => machineOf(type, group, cluster, prices)),
    ),
    label: (key) => own.get(key) ?? commonLabel(key) ?? (isOpen(key) ? UNKNOWN_LABEL : ABSENT),
    zones: hasToken(zones) ? undefined : zones,
    capacityTypes: [spot ? "spot" : "on-demand"],
    maxNodes: known(max),
    // An on-demand group launches the first of its types that EC2 can supply.
    usualMachine: spot || unlisted.length > 0 ? undefined : instanceTypes[0],
    // The table has no price for a Windows licence.
    surcharge: () => (isWindows(group) ? undefined : volumesPrice([disk, ...Object.values(group.volumes)])),
    doubt,
    otherMachines: (workload) => doubt ?? unlistedResource(workload),
  };
  return hasToken([labels, taints, group.name]) ? markUnknown(provider) : provider;
}

function machineOf(type: InstanceType, group: NodeGroupSpec, { addresses }: EksFacts, prices?: RegionPrices): Machine {
  const hasPrefixes = addresses?.prefixDelegation && type.hypervisor !== "xen";
  const addressed = addressLimitedPods(type, addresses?.customNetworking ? 1 : 0, hasPrefixes ? 16 : 1);
  // Windows has only the addresses of its first interface. EKS caps the pods of any managed node.
  const managed = Math.min(
    isWindows(group) ? (type.addressesPerInterface ?? 1) - 1 : addressed,
    type.cpu < 30 ? 110 : 250,
  );
  // EKS sets no max-pods for a custom AMI. Such a node gets the value from Keelson's user data, or else the AMI's
  // default for the type.
  const isOwn = group.ami !== undefined && !isWindows(group);
  const maxPods = isOwn ? (maxPodsOn(group.instanceTypes, addresses) ?? type.maxPods) : managed;
  const efaInterfaces = group.efa ? efaCards(group.instanceTypes) : 0;
  const size = { maxPods, reservedPods: maxPods, disk: group.disk.size * GIB, efaInterfaces };
  const machine = ec2Machines({ isWindows: isWindows(group) }, prices)(type, size);
  // Karpenter goes by its estimate of the memory. Here the scheduler goes by the real node, which may have up to all of it.
  return { ...machine, memoryMargin: [0, type.memoryMiB * MIB - (machine.capacity.memory ?? 0)] };
}
