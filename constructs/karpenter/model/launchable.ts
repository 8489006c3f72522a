// What a NodePool can launch, as Karpenter's scheduler sees it.
import type { EksFacts } from "../../aws/eks/facts";
import { hasOlderInstanceStore, instanceTable, instanceType, type InstanceType } from "../../aws/instance-types";
import { addressLimitedPods, ec2Machines } from "../../aws/instance-types/allocatable";
import { LIST_PRICES, volumesPrice, type RegionPrices, type Volume } from "../../aws/prices";
import { getOrInsert, hasToken, isToken, known, valueAt, type AnyMap } from "../../core";
import { amountOf, GIB, resourcesOf } from "../../kubernetes/quantity";
import { HOSTNAME, meets, type Test } from "../../kubernetes/scheduling/labels";
import {
  ABSENT,
  cheapestFirst,
  chosenWithin,
  commonLabel,
  markUnknown,
  offerOf,
  oneOf,
  refuseLinuxPod,
  someValue,
  speculativeProvider,
  UNKNOWN_LABEL,
  type Machine,
  type MachineLabel,
  type NodeLabel,
  type NodeProvider,
} from "../../kubernetes/scheduling/nodes";
import type { LabelTests, Workload } from "../../kubernetes/scheduling/workloads";
import type { NodeOverlaySpec } from "../node-overlays/schema";
import type { NodeClassSpec } from "../node-pools/class-schema";
import type { NodePoolSpec } from "../node-pools/pool-schema";
import { familyOf, zonesOf } from "../node-pools/rules/subject";
import { choiceOf, isTypeLabel, typeLabel, type Conditions } from "./instance-types";
import { overlaid } from "./overlays";
import {
  allows,
  allowsAbsence,
  AUTO_MODE_GROUP,
  awsLabel,
  CAPACITY_TYPE,
  conditionsOf,
  CPU,
  describe,
  FAMILY,
  INSTANCE_TYPE,
  isComparison,
  LABELS,
  NODE_POOL,
  normalizeLabel,
  OS,
  REGION,
  validRequirements,
  valuesLeft,
  ZONE,
  type Condition,
} from "./requirements";

/** What all pools of a cluster share. */
export interface LaunchContext {
  readonly cluster: EksFacts;
  /** The `settings` among the values of Karpenter's chart. */
  readonly settings?: AnyMap;
  readonly prices?: RegionPrices;
  readonly overlays?: readonly NodeOverlaySpec[];
}

/** A step without `keeps` does not apply to this pool. */
type Step = readonly [by: string, keeps: ((machine: Machine) => boolean) | undefined];

const ZONE_ID = "topology.k8s.aws/zone-id";
const WINDOWS_BUILDS: Partial<Record<string, string>> = {
  Windows2019: "10.0.17763",
  Windows2022: "10.0.20348",
  Windows2025: "10.0.26100",
};

/** Karpenter asks EC2 for one of so many instance types. */
const LAUNCH_TYPES = 60;

const AUTO_MODE_PODS = 110;
const AUTO_MODE_SIZES: Step = [
  "the sizes that Auto Mode launches",
  ({ name, cpu }) => cpu > 1 && !/\.(nano|micro|small)$/.test(name),
];

function isAutoMode({ template }: NodePoolSpec): boolean {
  return String(template.spec.nodeClassRef.group) === AUTO_MODE_GROUP;
}

export function poolProvider(
  name: string,
  pool: NodePoolSpec,
  nodeClass: NodeClassSpec | undefined,
  context: LaunchContext,
): NodeProvider {
  const { template, limits: givenLimits = {}, replicas } = pool;
  const { cluster, settings = {}, overlays = [] } = context;
  if (nodeClass === undefined)
    return speculativeProvider("NodePool", name, "has a node class that Keelson does not know");
  if ([template.spec.requirements, nodeClass, nodeClass.kubelet].some(isToken))
    return markUnknown({ kind: "NodePool", name, isSpeculative: true });
  const sizing = { ...sizingOf(nodeClass, context), mostPods: isAutoMode(pool) ? AUTO_MODE_PODS : undefined };
  if (hasToken(sizing)) return markUnknown({ kind: "NodePool", name, isSpeculative: true });

  const conditions = validRequirements(pool);
  const left = (key: string, values: readonly string[]): string[] =>
    values.filter((value) => allows(conditions.get(key) ?? [], value));
  const classZones = zonesOf(nodeClass, cluster);
  const zones = classZones ? left(ZONE, classZones) : valuesLeft(ZONE, conditions.get(ZONE));
  const capacityTypes = left(CAPACITY_TYPE, [
    "on-demand",
    "spot",
    ...(nodeClass.capacityReservationSelectorTerms ? ["reserved"] : []),
  ]);
  const { nodes: maxNodes, ...limits } = resourcesOf(hasToken(givenLimits) ? {} : givenLimits);
  const label = labelsOf(name, pool, nodeClass, { region: known(cluster.region), zones, capacityTypes, conditions });

  const minValues = conditionsOf(pool).flatMap(({ written, minValues: least }) =>
    least && settings.minValuesPolicy !== "BestEffort" ? [[written, least] as const] : [],
  );
  const steps: Step[] = [
    ...(isAutoMode(pool) ? [AUTO_MODE_SIZES] : classSteps(nodeClass, template.spec.nodeClassRef.name)),
    ...[...conditions].flatMap(([key, all]) => requirementSteps(key, all, label(key))),
    // Karpenter counts a label's values on the instance types, which have none of the user's own.
    ...minValues
      .filter(([key]) => !isWellKnown(normalizeLabel(key, template.spec.nodeClassRef.group)))
      .map(([key]): Step => [`minValues on ${key}, which no instance type has`, () => false]),
    [
      "what the region offers in its zones",
      context.prices && ((machine) => offerOf(machine, { zones, capacityTypes }) !== undefined),
    ],
    [
      "the kubelet's reservations",
      ({ allocatable: { cpu = 0, memory = 0, "ephemeral-storage": storage = 0 } }) =>
        Math.min(cpu, memory, storage) >= 0,
    ],
    ...Object.entries(limits).map(([resource, most]): Step => [
      `limits.${resource}`,
      ({ capacity }) => (capacity[resource] ?? 0) <= most,
    ]),
    [replicas === 0 ? "replicas" : "limits.nodes", replicas === 0 || maxNodes === 0 ? () => false : undefined],
  ];
  const ownLabel = replicas === undefined ? label : (key: string) => onAnyNode(label(key));
  // The table has no price for a Windows licence.
  const disks = sizing.family.startsWith("Windows") ? undefined : volumesPrice(volumesOf(nodeClass, sizing.family));
  const fee = isAutoMode(pool) ? LIST_PRICES.autoMode : 0;
  const provider: NodeProvider = {
    kind: "NodePool",
    name,
    ...sift(machinesOf(sizing, context.prices), steps),
    taints: template.spec.taints ?? [],
    // Auto Mode's nodes carry Karpenter's AWS labels only in its own domain.
    label: isAutoMode(pool) ? (key) => (key.startsWith(awsLabel("")) ? ABSENT : ownLabel(key)) : ownLabel,
    zones,
    capacityTypes,
    capacityTypeLabel: CAPACITY_TYPE,
    launchesToFit: replicas === undefined,
    minNodes: replicas,
    maxNodes: replicas ?? maxNodes,
    limits,
    isPaused: [replicas, maxNodes, limits.cpu, limits.memory].includes(0),
    minValues: new Map(minValues.sort(([, a], [, b]) => a - b)),
    launchesAmong: LAUNCH_TYPES,
    weight: known(pool.weight),
    ignoresPreferences: settings.preferencePolicy === "Ignore",
    ignores: replicas === undefined ? (pod) => getOrInsert(ignored, pod, () => whyIgnored(pod)) : undefined,
    avoids: isExotic,
    surcharge: ({ onDemandPrice = 0 }) => (disks === undefined ? undefined : disks + onDemandPrice * fee),
    doubt: doubtAbout(nodeClass, capacityTypes),
    refuses: sizing.family.startsWith("Windows") ? refuseLinuxPod : undefined,
    otherMachines: (workload, term) =>
      unlistedTypes(conditions, term) ??
      (nodeClass.instanceStorePolicy && unlistedStorage(provider.machines, workload, term)),
  };
  const { labels } = template.metadata ?? {};
  const isKnown = !hasToken([
    labels,
    template.spec.requirements,
    template.spec.taints,
    givenLimits,
    replicas,
    overlays,
  ]);
  if (!isKnown) return markUnknown(provider);
  return overlays.length > 0 ? { ...provider, machines: overlaid({ ...provider, label }, overlays) } : provider;
}

function isWellKnown(key: string): boolean {
  return LABELS.has(key) || key === NODE_POOL || key === ZONE_ID;
}

// Every pool has the same answer.
const ignored = new WeakMap<Workload, string | undefined>();

/** Karpenter's `Provisioner.Validate`, and the labels under whose deprecated names it knows no domains. */
function whyIgnored({ terms, topology = [] }: Workload): string | undefined {
  const isRestricted = (key: string): boolean =>
    key === HOSTNAME || (/^([^/]+\.)?karpenter\.(sh|k8s\.aws)\//.test(key) && !isWellKnown(key));
  const selected = terms
    .flat()
    .find(({ key, tests }) => isRestricted(key) && tests.some(({ source }) => source !== "topology spread"));
  if (selected) return `launches no node for a pod that selects ${selected.key}`;
  const renamed = topology.find(({ key, written, isRequired }) => isRequired && key !== written);
  return renamed && `launches no node for a pod whose topologyKey is ${renamed.written} and not ${renamed.key}`;
}

/** Karpenter launches bare metal and accelerators only for pods that nothing else suits. */
function isExotic(machine: Machine): boolean {
  const { gpu, accelerator } = typeOf(machine);
  return machine.name.includes("metal") || gpu !== undefined || accelerator?.manufacturer === "aws";
}

/** A static pool's nodes are launched before any pod asks, so a pod cannot choose among a label's values. */
function onAnyNode(label: NodeLabel | MachineLabel): NodeLabel | MachineLabel {
  if ("of" in label || (label.values && label.values.length < 2)) return label;
  const isSure = (tests: readonly Test[]): boolean =>
    label.values?.every((value) => meets(tests, value)) ?? tests.every(({ operator }) => operator === "Exists");
  return { ...label, meets: (tests) => label.meets(tests) && (isSure(tests) || undefined) };
}

/** The class's volumes, or its image family's. EC2 makes one with no type a gp2. */
function volumesOf({ blockDeviceMappings }: NodeClassSpec, family: string): Volume[] {
  const usual = family === "Bottlerocket" ? [4, 20] : [20];
  return (
    blockDeviceMappings?.map(({ ebs: { volumeSize = "", volumeType: type = "gp2", iops, throughput } = {} }) => {
      const bytes = amountOf(volumeSize);
      return { size: bytes && Math.ceil(bytes / GIB), type, iops, throughput };
    }) ?? usual.map((size) => ({ size }))
  );
}

function sift(all: readonly Machine[], steps: readonly Step[]): Pick<NodeProvider, "machines" | "funnel"> {
  let machines = all;
  const funnel = steps.flatMap(([by, keeps]) => {
    const { length } = machines;
    if (keeps) machines = machines.filter(keeps);
    return machines.length < length ? [{ by, removed: length - machines.length, left: machines.length }] : [];
  });
  return { machines, funnel };
}

function requirementSteps(key: string, conditions: readonly Condition[], label: NodeLabel | MachineLabel): Step[] {
  if (!("of" in label)) return label.meets(conditions) === false ? [[describe(conditions), () => false]] : [];
  // Beside `NotIn`, the scheduler lets the label be absent. The NodeClaim keeps only the comparison, and the launch does not.
  const atLaunch: Step[] =
    allowsAbsence(conditions) && conditions.some(isComparison)
      ? [[`the launch, which needs ${key} for the comparison`, (machine) => label.of(machine) !== undefined]]
      : [];
  const steps = conditions.map((condition): Step => {
    // A label has far fewer values than there are types.
    const verdicts = new Map<string | undefined, boolean>([[undefined, allowsAbsence(conditions)]]);
    const keeps = (machine: Machine): boolean => {
      const value = label.of(machine);
      let verdict = verdicts.get(value);
      if (verdict === undefined) verdicts.set(value, (verdict = allows([condition], value ?? "")));
      return verdict;
    };
    return [describe([condition]), keeps];
  });
  return [...steps, ...atLaunch];
}

function typeOf({ name }: Machine): InstanceType {
  return instanceType(name) as InstanceType;
}

/** Karpenter's `IsCompatibleWithNodeClass`, as far as the table tells. */
function classSteps(nodeClass: NodeClassSpec, name: string): Step[] {
  const { networkInterfaces, connectionTracking } = nodeClass;
  const family = familyOf(nodeClass) ?? "Custom";
  const runsImage: Step[1] = family.startsWith("Windows")
    ? ({ arch }) => arch === "amd64"
    : family === "AL2023"
      ? ({ name: type }) => !type.startsWith("a1.")
      : undefined;
  const takesInterfaces = ({ networkCards = [], efaInterfaces }: InstanceType): boolean =>
    networkInterfaces === undefined ||
    (efaOnly(nodeClass).length <= efaInterfaces &&
      networkInterfaces.every(
        ({ networkCardIndex, deviceIndex }) => deviceIndex < (networkCards[networkCardIndex] ?? 0),
      ));
  return [
    [`the ${family} images of the class ${name}`, runsImage],
    [
      `the networkInterfaces of the class ${name}`,
      networkInterfaces && ((machine) => takesInterfaces(typeOf(machine))),
    ],
    [
      `the connectionTracking of the class ${name}`,
      connectionTracking && ((machine) => typeOf(machine).hypervisor === "nitro"),
    ],
  ];
}

function efaOnly({
  networkInterfaces = [],
}: Pick<NodeClassSpec, "networkInterfaces">): NonNullable<NodeClassSpec["networkInterfaces"]> {
  return networkInterfaces.filter(({ interfaceType }) => interfaceType === "efa-only");
}

function doubtAbout({ cpuOptions }: NodeClassSpec, capacityTypes: readonly string[]): string | undefined {
  if (cpuOptions?.nestedVirtualization === "enabled")
    return "needs nested virtualization, which Keelson's table does not list";
  return capacityTypes.join() === "reserved"
    ? "launches only into capacity reservations, which only AWS knows"
    : undefined;
}

/** A pool or a pod may name a type or a family that is newer than the table. */
function unlistedTypes(own: Conditions, term: readonly LabelTests[]): string | undefined {
  const testsOn = (key: string): Test[] =>
    ([] as Test[]).concat(own.get(key) ?? [], term.find((one) => one.key === key)?.tests ?? []);
  const namesOnly = (key: string, isListed: (value: string) => unknown): boolean =>
    testsOn(key).every(({ operator, values }) => operator !== "In" || values.every(isListed));
  if (namesOnly(FAMILY, instanceTable().isFamily) && namesOnly(INSTANCE_TYPE, instanceType)) return undefined;
  const keys = [...own.keys(), ...term.map(({ key }) => key)].filter(isTypeLabel);
  const { hasMatch } = choiceOf(new Map(keys.map((key) => [key, testsOn(key)])));
  return hasMatch((facts) => facts(CPU) === undefined)
    ? `may launch instance types that Keelson's table of ${instanceTable().TABLE_DATE} lacks`
    : undefined;
}

/** With `instanceStorePolicy`, Karpenter counts every instance store as ephemeral storage, and the table only NVMe. */
function unlistedStorage(
  machines: readonly Machine[],
  { requests: { "ephemeral-storage": storage = 0, ...others } }: Workload,
  term: readonly LabelTests[],
): string | undefined {
  const lacksOnlyStorage = (machine: Machine): boolean =>
    storage > (machine.allocatable["ephemeral-storage"] ?? 0) &&
    Object.entries(others).every(([resource, amount]) => amount <= (machine.allocatable[resource] ?? 0)) &&
    term.every(({ key, tests }) => !isTypeLabel(key) || meets(tests, typeLabel(typeOf(machine), key)));
  const found = machines.find((machine) => hasOlderInstanceStore(typeOf(machine)) && lacksOnlyStorage(machine));
  return found && `may launch ${found.name}, whose instance store is not NVMe and has no size in Keelson's table`;
}

// Every pool asks about the same instance types.
const typeLabels = new Map<string, MachineLabel>();

function machineLabel(key: string): MachineLabel {
  const values = new Map<string, string | undefined>();
  const read = (machine: Machine): string | undefined => {
    const value = typeLabel(typeOf(machine), key);
    values.set(machine.name, value);
    return value;
  };
  return { id: key, of: (machine) => values.get(machine.name) ?? read(machine) };
}

interface Reach extends Pick<NodeProvider, "zones" | "capacityTypes"> {
  readonly region?: string;
  readonly conditions: Conditions;
}

function labelsOf(name: string, pool: NodePoolSpec, nodeClass: NodeClassSpec, reach: Reach): NodeProvider["label"] {
  const { region, zones, capacityTypes, conditions } = reach;
  const { group, name: className } = pool.template.spec.nodeClassRef;
  const build = WINDOWS_BUILDS[familyOf(nodeClass) ?? ""];
  const unreserved = oneOf(...capacityTypes.filter((type) => type !== "reserved"));
  const ifReserved = capacityTypes.includes("reserved") ? UNKNOWN_LABEL : ABSENT;
  const ifPlaced = nodeClass.placementGroupSelector ? UNKNOWN_LABEL : ABSENT;
  const tenancy = awsLabel("instance-tenancy");
  const own = new Map<string, NodeLabel | MachineLabel>([
    [NODE_POOL, oneOf(name)],
    [isAutoMode(pool) ? `${AUTO_MODE_GROUP}/nodeclass` : awsLabel("ec2nodeclass"), oneOf(className)],
    [`${AUTO_MODE_GROUP}/compute-type`, isAutoMode(pool) ? oneOf("auto") : ABSENT],
    ["karpenter.sh/registered", oneOf("true")],
    ["karpenter.sh/initialized", oneOf("true")],
    [OS, oneOf(build ? "windows" : "linux")],
    ["node.kubernetes.io/windows-build", oneOf(build)],
    [REGION, region ? oneOf(region) : someValue()],
    [ZONE, zones ? oneOf(...zones) : someValue(region)],
    [ZONE_ID, someValue()],
    [tenancy, oneOf(...(valuesLeft(tenancy, conditions.get(tenancy)) ?? []))],
    [
      CAPACITY_TYPE,
      {
        meets: (tests) =>
          unreserved.meets(tests) || (capacityTypes.some((type) => meets(tests, type)) ? undefined : false),
        shown: oneOf(...capacityTypes).shown,
        values: capacityTypes,
      },
    ],
    ...["id", "type", "interruptible"].map((part) => [awsLabel(`capacity-reservation-${part}`), ifReserved] as const),
    ...["id", "partition"].map((part) => [awsLabel(`placement-group-${part}`), ifPlaced] as const),
  ]);

  const find = (key: string): NodeLabel | MachineLabel => {
    if (isTypeLabel(key)) return getOrInsert(typeLabels, key, () => machineLabel(key));
    const tests = conditions.get(key);
    if (tests === undefined)
      return commonLabel(key) ?? (String(nodeClass.userData).includes(key) ? UNKNOWN_LABEL : ABSENT);
    // Karpenter gives a node a label of the user's own with a value that suits the pod.
    const values = valuesLeft(key, tests);
    if (values?.length) return oneOf(...values);
    if (tests.some(({ operator }) => operator === "DoesNotExist")) return ABSENT;
    const { meets: isChosen, shown } = chosenWithin(tests, describe(tests));
    return { meets: (asked) => isChosen(asked) || (allowsAbsence(tests) && meets(asked, undefined)), shown };
  };
  return (written) => {
    if (!own.has(written))
      own.set(written, own.get(normalizeLabel(written, group)) ?? find(normalizeLabel(written, group)));
    return own.get(written) ?? ABSENT;
  };
}

/** All that decides how large a class's nodes are. */
interface Sizing extends Pick<NodeClassSpec, "instanceStorePolicy" | "networkInterfaces"> {
  readonly family: string;
  readonly kubelet: NonNullable<NodeClassSpec["kubelet"]>;
  readonly volumes?: readonly { readonly deviceName?: string; readonly rootVolume?: boolean; readonly size?: string }[];
  readonly mostPods?: number;
  readonly memoryOverhead?: unknown;
  readonly reservedInterfaces?: unknown;
}

function sizingOf(nodeClass: NodeClassSpec, { settings }: Pick<LaunchContext, "settings">): Sizing {
  const { instanceStorePolicy, networkInterfaces, amiFamily, amiSelectorTerms, blockDeviceMappings } = nodeClass;
  const { clusterDNS: _, ...kubelet } = nodeClass.kubelet ?? {};
  const alias = amiSelectorTerms[0]?.alias;
  return {
    family: amiFamily ?? familyOf(nodeClass) ?? alias ?? "Custom",
    kubelet,
    instanceStorePolicy,
    networkInterfaces,
    volumes: blockDeviceMappings?.map(({ deviceName, rootVolume, ebs }) => ({
      deviceName,
      rootVolume,
      size: ebs?.volumeSize,
    })),
    // The chart leaves out a 0, so that the controller keeps its default.
    memoryOverhead: valueAt(settings, ["vmMemoryOverheadPercent"]) || undefined,
    reservedInterfaces: valueAt(settings, ["reservedENIs"]),
  };
}

// The classes of a fleet are mostly the same few.
const sized = new Map<RegionPrices | undefined, Map<string, Machine[]>>();

function machinesOf(sizing: Sizing, prices?: RegionPrices): Machine[] {
  const bySizing = getOrInsert(sized, prices, () => new Map());
  return getOrInsert(bySizing, JSON.stringify(sizing), () =>
    cheapestFirst(instanceTable().allTypes().map(machineMaker(sizing, prices))),
  );
}

function machineMaker(sizing: Sizing, prices?: RegionPrices): (type: InstanceType) => Machine {
  const { family, kubelet, networkInterfaces, instanceStorePolicy, mostPods = Infinity } = sizing;
  const { kubeReserved, systemReserved, evictionHard } = kubelet;
  const [isWindows, isBottlerocket] = [family.startsWith("Windows"), family === "Bottlerocket"];
  const memoryOverhead = sizing.memoryOverhead === undefined ? undefined : Number(sizing.memoryOverhead);
  const machineOf = ec2Machines({ kubeReserved, systemReserved, evictionHard, isWindows, memoryOverhead }, prices);
  const [efa, disk] = [efaOnly(sizing), diskOf(sizing)];
  const efaOnDefaultCard = efa.filter(({ networkCardIndex }) => networkCardIndex === 0).length;
  const unusedInterfaces = Number(sizing.reservedInterfaces ?? 0) + efaOnDefaultCard;
  const podsPerCore = isBottlerocket ? undefined : kubelet.podsPerCore;
  return (type) => {
    const limit = kubelet.maxPods ?? (isWindows ? 110 : Math.min(addressLimitedPods(type, unusedInterfaces), mostPods));
    const maxPods = podsPerCore ? Math.min(limit, podsPerCore * type.cpu) : limit;
    return machineOf(type, {
      maxPods,
      reservedPods: isWindows || isBottlerocket ? maxPods : addressLimitedPods(type, efaOnDefaultCard),
      disk: instanceStorePolicy && type.localNvmeGB ? type.localNvmeGB * 1e9 : disk,
      efaInterfaces: networkInterfaces ? efa.length : type.efaInterfaces,
    });
  };
}

/** The bytes of EBS that Karpenter counts as a node's ephemeral storage. */
export function storageOf(nodeClass: NodeClassSpec): number {
  return diskOf(sizingOf(nodeClass, {}));
}

/** The volume that holds ephemeral storage: the one so marked, or else the family's own. */
function diskOf({ family, volumes = [] }: Sizing): number {
  const isWindows = family.startsWith("Windows");
  const device = isWindows ? "/dev/sda1" : family === "Bottlerocket" ? "/dev/xvdb" : "/dev/xvda";
  const usual = family === "Custom" ? volumes.at(-1) : volumes.find(({ deviceName }) => deviceName === device);
  const size = volumes.find(({ rootVolume }) => rootVolume)?.size ?? usual?.size;
  return amountOf(size ?? "") ?? (isWindows ? 50 : 20) * GIB;
}
