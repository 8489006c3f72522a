// GKE's node pools as sources of nodes. The reservations are those of Google's page "About GKE node sizing".
import { hasToken, isToken, known } from "../../core";
import { tolerationFor, type Taint } from "../../kubernetes/fields";
import { GIB, MIB } from "../../kubernetes/quantity";
import { ARCH, OS, REGION, ZONE } from "../../kubernetes/scheduling/labels";
import {
  ABSENT,
  banded,
  commonLabel,
  HOURS_A_MONTH,
  markUnknown,
  oneOf,
  reservedCpu,
  someValue,
  UNKNOWN_LABEL,
  unlistedResource,
  type Machine,
  type NodeLabel,
  type NodeProvider,
} from "../../kubernetes/scheduling/nodes";
import { barePod, CRITICAL_ADDONS, daemonSet } from "../../kubernetes/scheduling/placement";
import type { LabelTests, Workload } from "../../kubernetes/scheduling/workloads";
import { knownRegionOf } from "../fields";
import { builtInGpus, HYPERDISK_FAMILIES, machineFamilyOf, isArm, machineOf } from "../machines";
import { listPrice } from "../prices";
import { DEFAULT_PODS_PER_NODE, POOL_LABEL, POOL_NAME_LABEL, type GkePoolSpec } from "./node-pool";
import type { GkeFacts } from "./schema";

const KIND = "node pool";
const SET_BY_GOOGLE = /(^|\.)(google\.com|gke\.io)\/|^node\.kubernetes\.io\//;
const SHARED_CORE = /^e2-(micro|small|medium)$/;
const SHARED_CORE_RESERVATION = 1060;
/** The millicores that GKE also keeps on a node that may run more than the default number of pods. */
const DENSE_RESERVATION = 400;
const LOCAL_SSD_GIB = 375;
const MEMORY_BANDS = [
  [4096, 0.25],
  [8192, 0.2],
  [16_384, 0.1],
  [131_072, 0.06],
  [Infinity, 0.02],
] as const;
/** Google's formula starts from the machine's memory, of which the kernel keeps some. This much is doubtful. */
const KERNEL_SHARE = 0.05;

export const ARM_TAINT: Taint = { key: "kubernetes.io/arch", value: "arm64", effect: "NoSchedule" };
const GPU_TAINT: Taint = { key: "nvidia.com/gpu", value: "present", effect: "NoSchedule" };

/** `hasOthers` says whether the cluster has pools without GPUs. Only then does GKE taint the GPU nodes. */
export function gkePoolProvider(name: string, pool: GkePoolSpec, cluster: GkeFacts, hasOthers = true): NodeProvider {
  const { machineType, spot, gpu, count, autoscaling, nodeLabels, disk, maxPodsPerNode, localSsds } = pool;
  const added = [...(isArm(machineType) ? [ARM_TAINT] : []), ...(gpu && hasOthers ? [GPU_TAINT] : [])];
  const basics = {
    kind: KIND,
    name,
    taints: [...(isToken(pool.taints) ? [] : pool.taints), ...added],
    isSpeculative: count === 0,
  };
  if (hasToken([machineType, spot, gpu, disk.sizeGb, maxPodsPerNode, localSsds])) return markUnknown(basics);
  const region = knownRegionOf(cluster.location);
  const machine = gkeMachine(pool, region);
  if (machine === undefined)
    return markUnknown(basics, `has ${machineType}, which Keelson's table of machine types lacks`);

  const zones = hasToken(pool.zones ?? cluster.zones) ? undefined : (pool.zones ?? cluster.zones);
  const labels = { [POOL_LABEL]: name, ...nodeLabels };
  const own = new Map<string, NodeLabel>([
    ...Object.entries(labels).map(([key, value]) => [key, oneOf(value)] as const),
    [OS, oneOf("linux")],
    [REGION, region ? oneOf(region) : someValue()],
    [ZONE, zones ? oneOf(...zones) : someValue(region)],
    // The name is usually generated, but a pool that an older release made is named by its key.
    [POOL_NAME_LABEL, someValue(name)],
    ["cloud.google.com/gke-spot", oneOf(spot ? "true" : undefined)],
    ["cloud.google.com/machine-family", oneOf(machineFamilyOf(machineType))],
    ["cloud.google.com/gke-accelerator", gpu ? oneOf(gpu.type) : builtInGpus(machineType) ? someValue() : ABSENT],
  ]);
  const provider: NodeProvider = {
    ...basics,
    machines: count === 0 ? [] : [machine],
    label: (key) => own.get(key) ?? commonLabel(key) ?? (SET_BY_GOOGLE.test(key) ? UNKNOWN_LABEL : ABSENT),
    zones,
    capacityTypes: [spot ? "spot" : "on-demand"],
    minNodes: known(count ?? autoscaling?.min),
    maxNodes: known(count ?? autoscaling?.max),
    isPaused: count === 0,
    surcharge: () => disksPrice(pool, region),
    otherMachines: unlistedResource,
    // GKE adds this toleration to a workload that asks for Arm.
    impliedTolerations: ({ terms }) => (terms.flat().some(asksForArm) ? [tolerationFor(ARM_TAINT)] : []),
  };
  return hasToken([nodeLabels, pool.taints]) ? markUnknown(provider) : provider;
}

function asksForArm({ key, tests }: LabelTests): boolean {
  return key === ARCH && tests.some(({ operator, values }) => operator === "In" && values.includes("arm64"));
}

/** Google publishes no requests for its own pods. These are the large ones, as a node of GKE 1.29 listed them. */
export function gkeSystemPods(): Workload[] {
  const linux = [{ key: OS, operator: "In", values: ["linux"] }];
  const daemons = {
    "fluentbit-gke": { cpu: "105m", memory: "230Mi" },
    "gke-metadata-server": { cpu: "100m", memory: "100Mi" },
    "kube-proxy": { cpu: "100m" },
  };
  const dns = barePod({ name: "kube-dns", namespace: "kube-system", podLabels: { "k8s-app": "kube-dns" } });
  const tolerations = [
    CRITICAL_ADDONS,
    tolerationFor(ARM_TAINT),
    { key: "components.gke.io/gke-managed-components", operator: "Exists" as const },
  ];
  return [
    ...Object.entries(daemons).flatMap(([name, requests]) => daemonSet(name, [{ requests }], linux) ?? []),
    { ...dns, replicas: 2, requests: { cpu: 260, memory: 110 * MIB, pods: 1 }, tolerations },
  ];
}

function disksPrice({ machineType, disk, localSsds = 0, spot }: GkePoolSpec, region?: string): number | undefined {
  const usual = HYPERDISK_FAMILIES.includes(machineFamilyOf(machineType) ?? "") ? "hyperdisk-balanced" : "pd-balanced";
  const boot = listPrice(disk.type ?? usual, region);
  const added = machineOf(machineType)?.localSsdGib ? 0 : localSsds * LOCAL_SSD_GIB;
  const local = added && listPrice("local-ssd", region, spot);
  return boot === undefined || local === undefined ? undefined : (boot * disk.sizeGb + local * added) / HOURS_A_MONTH;
}

function gkeMachine(pool: GkePoolSpec, region?: string): Machine | undefined {
  const { machineType, gpu, disk, maxPodsPerNode = DEFAULT_PODS_PER_NODE, localSsds, spot } = pool;
  const size = machineOf(machineType);
  if (size === undefined) return undefined;
  const memoryMiB = Math.round(size.memoryGb * 1024);
  const gpus = gpu?.count ?? builtInGpus(machineType);
  const storage = (size.localSsdGib ?? (localSsds ? localSsds * LOCAL_SSD_GIB : disk.sizeGb)) * GIB;
  const capacity = {
    cpu: size.cpus * 1000,
    memory: memoryMiB * MIB,
    "ephemeral-storage": storage,
    pods: maxPodsPerNode,
    ...(gpus && { "nvidia.com/gpu": gpus }),
  };
  const reservedMiB = memoryMiB < 1024 ? 255 : banded(memoryMiB, MEMORY_BANDS);
  const reservedStorage = storage / 10 + Math.min(storage / 2, 6 * GIB + 0.35 * storage, 100 * GIB);
  const dense = maxPodsPerNode > DEFAULT_PODS_PER_NODE ? DENSE_RESERVATION : 0;
  // The table has no price for a GPU that is attached to a machine, as on N1.
  const priced = (isSpot: boolean): number | undefined =>
    gpu && !builtInGpus(machineType) ? undefined : listPrice(machineType, region, isSpot);
  return {
    name: machineType,
    onDemandPrice: priced(false),
    spotPrice: spot ? priced(true) : undefined,
    arch: isArm(machineType) ? "arm64" : "amd64",
    cpu: size.cpus,
    memoryMiB,
    capacity,
    allocatable: {
      ...capacity,
      cpu: capacity.cpu - dense - (SHARED_CORE.test(machineType) ? SHARED_CORE_RESERVATION : reservedCpu(size.cpus)),
      memory: (memoryMiB - reservedMiB - 100) * MIB,
      "ephemeral-storage": Math.floor((storage - reservedStorage) / GIB) * GIB,
    },
    memoryMargin: [capacity.memory * KERNEL_SHARE, 0],
  };
}
