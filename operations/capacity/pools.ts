// A source of nodes as users read it: Kubernetes quantities, dollars, and what follows from its limits.
import { getOrInsert } from "../../constructs/core";
import { formatAmount, type Resources } from "../../constructs/kubernetes/quantity";
import {
  HOURS_A_MONTH,
  nodePrice,
  offerOf,
  type Machine,
  type NodeProvider,
} from "../../constructs/kubernetes/scheduling/nodes";

/** Whole dollars, as `$1,906`. `toLocaleString` would spend more time starting up than a whole command takes. */
export function dollars(amount: number): string {
  return `$${String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ",")}`;
}

/** A price for an hour, as `$0.0816`. */
export function hourlyPrice(price: number | null | undefined): string {
  return price === null || price === undefined ? "unknown" : `$${price.toFixed(4)}`;
}

/** One instance type, or GKE machine type, that a pool or group can launch. */
export interface LaunchableType {
  /** Its name, such as `m7g.large`. */
  readonly name: string;
  /** `amd64` or `arm64`. */
  readonly arch: string;
  /** Its vCPUs. */
  readonly cpu: number;
  /** Its memory, in MiB. */
  readonly memoryMiB: number;
  /** What a node leaves for pods, as Kubernetes quantities by resource: `cpu`, `memory`, `pods` and the rest. */
  readonly allocatable: Readonly<Record<string, string>>;
  /** Dollars an hour, or `null` where the price is not known. */
  readonly onDemandPrice: number | null;
  /** The lowest Spot price in the pool's zones, where Spot prices were given and the pool allows Spot. */
  readonly spotPrice?: number;
}

/** What a NodePool, a GKE pool or a node group can launch. */
export interface PoolCapacity {
  /** The cluster's name. */
  readonly cluster: string;
  /** `NodePool`, `node pool` or `node group`. */
  readonly kind: string;
  /** The pool's or group's name. */
  readonly name: string;
  /** Which of `on-demand`, `spot` and `reserved` it allows. */
  readonly capacityTypes: readonly string[];
  /** Its zones, where they are known. */
  readonly zones?: readonly string[];
  /** The cheapest comes first. */
  readonly instanceTypes: readonly LaunchableType[];
  /** For a NodePool, each requirement or limit that removed instance types, in the order in which they were applied. */
  readonly funnel?: readonly { readonly by: string; readonly removed: number; readonly left: number }[];
  /** For a pool that allows Spot, how varied it is. A Spot pool is one instance type in one zone. */
  readonly spot?: { readonly instanceTypes: number; readonly families: number; readonly spotPools?: number };
  /** The most dollars a month that its limits allow at on-demand prices, with disks and fees, or `null` without a limit or a price. */
  readonly maxMonthlyCost: number | null;
  /** Why all this may be incomplete. */
  readonly unknown?: string;
}

export function monthly(hourly: number | undefined): number | null {
  return hourly === undefined ? null : Math.round(hourly * HOURS_A_MONTH * 100) / 100;
}

/** The sum of a cluster's fixed costs that are known. */
export function knownCost({
  fixedCosts,
}: {
  readonly fixedCosts: readonly { readonly monthly: number | null }[];
}): number {
  return fixedCosts.reduce((sum, { monthly }) => sum + (monthly ?? 0), 0);
}

/** A sum with a part that is not known is not known. */
export function sumOf(amounts: readonly (number | undefined)[]): number | undefined {
  return amounts.includes(undefined) ? undefined : amounts.reduce((sum: number, one = 0) => sum + one, 0);
}

export function describePool(cluster: string, provider: NodeProvider, hasSpotPrices: boolean): PoolCapacity {
  const { kind, name, capacityTypes, zones, machines, funnel, doubt } = provider;
  const allowsSpot = capacityTypes.includes("spot");
  const spotPriceOf = (machine: Machine): number | undefined =>
    allowsSpot && (hasSpotPrices || machine.spotPrice)
      ? offerOf(machine, { zones, capacityTypes: ["spot"] })?.price
      : undefined;
  const most = mostHourly(provider);
  return {
    cluster,
    kind,
    name,
    capacityTypes,
    zones,
    instanceTypes: machines.map((machine) => {
      const spotPrice = spotPriceOf(machine);
      return spotPrice === undefined ? describeType(machine) : Object.assign({}, describeType(machine), { spotPrice });
    }),
    funnel,
    spot: allowsSpot ? spotVariety(provider) : undefined,
    maxMonthlyCost: monthly(Number.isFinite(most) ? most : undefined),
    unknown: doubt && `It ${doubt}.`,
  };
}

// Pools of one class share their machines, and machines of one size their resources.
const described = new WeakMap<Machine, LaunchableType>();
const formatted = new WeakMap<Resources, LaunchableType["allocatable"]>();

function describeType(machine: Machine): LaunchableType {
  let type = described.get(machine);
  if (type === undefined) {
    const { name, arch, cpu, memoryMiB, onDemandPrice = null } = machine;
    const allocatable = getOrInsert(formatted, machine.allocatable, () => quantities(machine.allocatable));
    described.set(machine, (type = { name, arch, cpu, memoryMiB, allocatable, onDemandPrice }));
  }
  return type;
}

export function quantities(resources: Resources): Record<string, string> {
  const shown: Record<string, string> = {};
  for (const resource in resources) shown[resource] = formatAmount(resource, resources[resource] as number);
  return shown;
}

function spotVariety({ machines, zones }: NodeProvider): PoolCapacity["spot"] {
  const zonesOf = ({ offers }: Machine): number =>
    offers?.filter(({ zone = "", capacityType }) => capacityType === "spot" && (zones?.includes(zone) ?? true))
      .length ??
    zones?.length ??
    NaN;
  const offered = machines.filter((machine) => zonesOf(machine) !== 0);
  const spotPools = offered.reduce((sum, machine) => sum + zonesOf(machine), 0);
  return {
    instanceTypes: offered.length,
    families: new Set(offered.map(({ name }) => familyIn(name))).size,
    spotPools: Number.isNaN(spotPools) ? undefined : spotPools,
  };
}

function familyIn(type: string): string {
  const dot = type.indexOf(".");
  return dot < 0 ? type : type.slice(0, dot);
}

/** No mix of nodes costs more than the tightest limit, spent wholly on the type that is dearest for that resource. */
function mostHourly(provider: NodeProvider): number {
  const { machines, limits = {}, maxNodes, isPaused } = provider;
  if (isPaused) return 0;
  const priced = machines.filter(({ onDemandPrice }) => onDemandPrice !== undefined);
  if (priced.length === 0) return NaN;
  const prices = priced.map((machine) => nodePrice(provider, machine, machine.onDemandPrice) ?? NaN);
  const dearest = (unitsOf: (machine: Machine) => number): number =>
    priced.reduce((most, machine, index) => Math.max(most, (prices[index] as number) / unitsOf(machine)), 0);
  const bounds = Object.entries(limits)
    .filter(([, limit]) => limit > 0)
    .map(([resource, limit]) => limit * dearest(({ capacity }) => capacity[resource] ?? 0));
  return Math.min((maxNodes ?? Infinity) * dearest(() => 1), ...bounds);
}
