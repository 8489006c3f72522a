// What a node leaves for pods. Karpenter's `instancetype` package and the EKS images compute it the same way.
import { getOrInsert } from "../../core";
import { amountOf, GIB, MIB, resourcesOf, subtract, type Resources } from "../../kubernetes/quantity";
import { reservedCpu, type Machine } from "../../kubernetes/scheduling/nodes";
import { offersOf, onDemandPriceOf, type RegionPrices } from "../prices";
import type { InstanceType } from ".";

type Quantities = Readonly<Record<string, string>>;

/** What decides a node's size and depends on its instance type. */
export interface NodeSize {
  readonly maxPods: number;
  /** The pods that memory is reserved for. Amazon Linux under Karpenter goes by the addresses, whatever `maxPods` is. */
  readonly reservedPods: number;
  /** The size of the volume that holds ephemeral storage, in bytes. */
  readonly disk: number;
  readonly efaInterfaces: number;
}

/** What decides a node's size and is the same for every instance type. */
export interface NodeSettings {
  readonly isWindows?: boolean;
  readonly kubeReserved?: Quantities;
  readonly systemReserved?: Quantities;
  readonly evictionHard?: Quantities;
  /** The share of the memory that the hypervisor and the kernel are taken to keep. */
  readonly memoryOverhead?: number;
}

/** Karpenter's estimate, which is on the high side for nearly every type. */
const MEMORY_OVERHEAD = 0.075;
/** Graviton keeps this much for contiguous allocations. */
const ARM_RESERVED_MIB = 64;

/** The pods that the VPC CNI has addresses for, when some of the default card's interfaces carry none. */
export function addressLimitedPods(type: InstanceType, unusedInterfaces = 0, addressesPerSlot = 1): number {
  // Of the few types whose limits the table lacks, one interface is sure.
  const { networkCards, addressesPerInterface = type.maxPods - 1 } = type;
  const interfaces = (networkCards?.[0] ?? 1) - unusedInterfaces;
  return interfaces > 0 ? interfaces * (addressesPerInterface - 1) * addressesPerSlot + 2 : 0;
}

/** Makes machines of instance types. Those of one size share their resources. */
export function ec2Machines(
  settings: NodeSettings,
  prices?: RegionPrices,
): (type: InstanceType, size: NodeSize) => Machine {
  const resourcesFor = sizer(settings);
  const alike = new Map<string, NodeResources>();
  return (type, size) => {
    const { name, arch, cpu, memoryMiB } = type;
    const kind = type.gpu || type.accelerator || settings.isWindows ? name : arch;
    const id = `${kind} ${cpu} ${memoryMiB} ${type.branchInterfaces} ${size.maxPods} ${size.reservedPods} ${size.disk} ${size.efaInterfaces}`;
    const { capacity, allocatable } = getOrInsert(alike, id, () => resourcesFor(type, size));
    const onDemandPrice = onDemandPriceOf(type, prices);
    return {
      name,
      arch,
      cpu,
      memoryMiB,
      capacity,
      allocatable,
      onDemandPrice,
      offers: prices && offersOf(type, prices),
    };
  };
}

type NodeResources = Pick<Machine, "capacity" | "allocatable">;

function sizer(settings: NodeSettings): (type: InstanceType, size: NodeSize) => NodeResources {
  const { isWindows, evictionHard = {}, memoryOverhead = MEMORY_OVERHEAD } = settings;
  const reserved = ({ pid: _, ...quantities }: Quantities = {}): Resources => resourcesOf(quantities);
  const [forKubelet, forSystem] = [reserved(settings.kubeReserved), reserved(settings.systemReserved)];
  const memoryThreshold = threshold(evictionHard["memory.available"] ?? "100Mi");
  const diskThreshold = threshold(evictionHard["nodefs.available"] ?? "10%");
  const cpus = new Map<number, number>();
  return (type, { maxPods, reservedPods, disk, efaInterfaces }) => {
    const { arch, cpu, memoryMiB, gpu, accelerator, branchInterfaces, addressesPerInterface = 1 } = type;
    const usableMiB = memoryMiB - (arch === "arm64" ? ARM_RESERVED_MIB : 0);
    const memory = (usableMiB - Math.ceil(usableMiB * memoryOverhead)) * MIB;
    const capacity: Record<string, number> = { cpu: cpu * 1000, memory, "ephemeral-storage": disk, pods: maxPods };
    const addDevices = (resource: string, count: number): void => {
      if (count > 0) capacity[resource] = count;
    };
    if (gpu) addDevices(`${gpu.manufacturer}.com/gpu`, gpu.count);
    if (accelerator?.manufacturer === "aws") {
      addDevices("aws.amazon.com/neuron", accelerator.count);
      addDevices("aws.amazon.com/neuroncore", accelerator.neuronCores);
    }
    addDevices("vpc.amazonaws.com/efa", efaInterfaces);
    addDevices("vpc.amazonaws.com/pod-eni", branchInterfaces);
    if (isWindows) addDevices("vpc.amazonaws.com/PrivateIPv4Address", addressesPerInterface - 1);

    const kubeReserved = {
      cpu: getOrInsert(cpus, cpu, () => reservedCpu(cpu)),
      memory: (11 * reservedPods + 255) * MIB,
      "ephemeral-storage": GIB,
      ...forKubelet,
    };
    const eviction = { memory: memoryThreshold(memory), "ephemeral-storage": diskThreshold(disk) };
    return { capacity, allocatable: subtract(capacity, kubeReserved, forSystem, eviction) };
  };
}

/** To the kubelet, 100% turns a threshold off. */
function threshold(given: string): (whole: number) => number {
  if (given.endsWith("%")) return (whole) => Math.ceil((whole / 100) * (parseFloat(given) % 100));
  const amount = Math.ceil(amountOf(given) ?? 0);
  return () => amount;
}
