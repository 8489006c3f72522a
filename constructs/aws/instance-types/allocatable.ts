// What a node leaves for pods. Karpenter's `instancetype` package and the EKS images compute it the same way.
import { amountOf, GIB, MIB, resourcesOf, subtract, type Resources } from "../../kubernetes/quantity";
import { reservedCpu, type Machine } from "../../kubernetes/scheduling/nodes";
import { offersOf, onDemandPriceOf, type RegionPrices } from "../prices";
import type { InstanceType } from ".";

type Quantities = Readonly<Record<string, string>>;

export interface NodeSettings {
  readonly maxPods: number;
  /** The pods that memory is reserved for. Amazon Linux under Karpenter goes by the addresses, whatever `maxPods` is. */
  readonly reservedPods: number;
  /** The size of the volume that holds ephemeral storage, in bytes. */
  readonly disk: number;
  readonly efaInterfaces: number;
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
  const { networkCards = [1], addressesPerInterface = type.maxPods - 1 } = type;
  const interfaces = (networkCards[0] ?? 0) - unusedInterfaces;
  return interfaces > 0 ? interfaces * (addressesPerInterface - 1) * addressesPerSlot + 2 : 0;
}

export function ec2Machine(type: InstanceType, settings: NodeSettings, prices?: RegionPrices): Machine {
  const { name, arch, cpu, memoryMiB } = type;
  const { maxPods, reservedPods, disk, evictionHard = {}, memoryOverhead = MEMORY_OVERHEAD } = settings;
  const usableMiB = memoryMiB - (arch === "arm64" ? ARM_RESERVED_MIB : 0);
  const memory = (usableMiB - Math.ceil(usableMiB * memoryOverhead)) * MIB;
  const capacity = { cpu: cpu * 1000, memory, "ephemeral-storage": disk, pods: maxPods, ...devicesOf(type, settings) };

  const reserved = ({ pid: _, ...quantities }: Quantities = {}): Resources => resourcesOf(quantities);
  const kubeReserved = {
    cpu: reservedCpu(cpu),
    memory: (11 * reservedPods + 255) * MIB,
    "ephemeral-storage": GIB,
    ...reserved(settings.kubeReserved),
  };
  const eviction = {
    memory: threshold(evictionHard["memory.available"] ?? "100Mi", memory),
    "ephemeral-storage": threshold(evictionHard["nodefs.available"] ?? "10%", disk),
  };
  return {
    name,
    arch,
    cpu,
    memoryMiB,
    capacity,
    allocatable: subtract(capacity, kubeReserved, reserved(settings.systemReserved), eviction),
    onDemandPrice: onDemandPriceOf(type, prices),
    offers: prices && offersOf(type, prices),
  };
}

function devicesOf(type: InstanceType, { efaInterfaces, isWindows }: NodeSettings): Resources {
  const { gpu, accelerator, branchInterfaces, addressesPerInterface = 1 } = type;
  const counts = {
    ...(gpu && { [`${gpu.manufacturer}.com/gpu`]: gpu.count }),
    ...(accelerator?.manufacturer === "aws" && {
      "aws.amazon.com/neuron": accelerator.count,
      "aws.amazon.com/neuroncore": accelerator.neuronCores,
    }),
    "vpc.amazonaws.com/efa": efaInterfaces,
    "vpc.amazonaws.com/pod-eni": branchInterfaces,
    "vpc.amazonaws.com/PrivateIPv4Address": isWindows ? addressesPerInterface - 1 : 0,
  };
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}

/** To the kubelet, 100% turns a threshold off. */
function threshold(given: string, whole: number): number {
  return Math.ceil(given.endsWith("%") ? (whole / 100) * (parseFloat(given) % 100) : (amountOf(given) ?? 0));
}
