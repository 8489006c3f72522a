// Holds one pod against one source of nodes.
import { getOrInsert, some } from "../../core";
import { tolerates, type Taint } from "../fields";
import { combine, formatAmount, type Resources } from "../quantity";
import { describeTests, meets, stableName, ZONE } from "./labels";
import {
  DISCOVERED,
  lowestPrice,
  offerOf,
  type Machine,
  type MachineLabel,
  type NodeProvider,
  type Offer,
} from "./nodes";
import type { LabelTests, Workload } from "./workloads";

/** The cheapest node of a provider that a pod fits on. */
export interface Fit {
  readonly provider: NodeProvider;
  readonly machine: Machine;
  readonly offer: Offer;
  /** The zones in which the pod may run there, where they are known. */
  readonly zones?: readonly string[];
}

/** Reasons follow the provider's name in a sentence. That of a refusal is costly, and seldom wanted. */
export type Outcome =
  | { readonly fit: Fit }
  | { readonly doubt: string }
  /** After a final one, Karpenter has chosen this pool and fails to launch, so that it tries no other. */
  | { readonly refusal: () => string; readonly isFinal?: boolean };

type Reach = Pick<NodeProvider, "zones" | "capacityTypes">;

/** What is left to decide for each machine, once a pod's term is not ruled out for the whole provider. */
interface Admission extends Reach {
  readonly onMachines: readonly MachineTests[];
  readonly doubt?: string;
  matching?: Matching;
}

interface MachineTests extends LabelTests {
  readonly label: MachineLabel;
  /** By machine's name, whether it passes. */
  readonly verdicts: Map<string, boolean>;
}

/** A machine with what its DaemonSets take. CPU and memory stand apart, because they rule out most machines. */
export interface Node {
  readonly machine: Machine;
  readonly daemonSets: readonly Workload[];
  readonly taken: Resources;
  readonly cpu: number;
  readonly memory: number;
  /** The least that the real node has of it. */
  readonly sureMemory: number;
  readonly pods: number;
}

interface Daemon {
  readonly daemon: Workload;
  readonly admissions: readonly Admission[];
}

interface Matching {
  readonly nodes: readonly Node[];
  /** At each place in `nodes`, the most that any node so far has. No pod fits before both are enough. */
  readonly mostCpu: readonly number[];
  readonly mostMemory: readonly number[];
  unmet?: [index: number, shown: string];
}

/** It bounds the memory when every pod has another selector. */
const MATCHES_KEPT = 64;

/** A pod's requests, in the form that is quickest to hold against many nodes. */
interface Needs {
  readonly cpu: number;
  readonly memory: number;
  readonly pods: number;
  readonly all: readonly Need[];
  /** All but those three. */
  readonly others: readonly Need[];
}

interface Need {
  readonly resource: string;
  readonly amount: number;
}

/** What all providers of a cluster share, as their machines and their pods' selectors are mostly the same. */
export class SharedCaches {
  readonly verdicts = new Map<string, Map<string, boolean>>();
  /** By the DaemonSets that may run on them, and what those ask of a machine. */
  readonly nodes = new Map<string, Map<Machine, Node>>();
}

/** A provider's machines, less what the DaemonSets take of each. */
export class Candidates {
  readonly nodes: readonly Node[];
  readonly hasAssumedPrices: boolean;
  private readonly largest = new Map<string, number>();
  private readonly matches = new Map<string, Matching>();
  private readonly admissions = new Map<string, Admission | (() => string)>();
  /** The DaemonSets that run on some of its nodes, and those of them for which every node must have room. */
  private readonly possible: readonly Daemon[];
  private readonly daemons: readonly Daemon[];
  /** Those of which only the cluster knows whether a pod's node has them. */
  private readonly doubtful: readonly Workload[];

  constructor(
    readonly provider: NodeProvider,
    daemonSets: readonly Workload[],
    private readonly shared: SharedCaches,
  ) {
    this.hasAssumedPrices = provider.machines.some(({ assumedPrice }) => assumedPrice);
    const matched = (provider.claims ? [] : daemonSets)
      .map((daemon) => ({ daemon, admissions: this.admissionsOf(daemon) }))
      .filter(({ admissions }) => admissions.length > 0);
    const isSure = ({ admissions }: Daemon): boolean => admissions.some(({ doubt }) => doubt === undefined);
    // Karpenter leaves room on every node for a DaemonSet of one zone. A group's node in another zone has that room free.
    const isEverywhere = ({ admissions }: Daemon): boolean =>
      provider.launchesToFit || admissions.some(({ zones }) => zones?.length === provider.zones?.length);
    this.possible = matched.flatMap((one) => (isSure(one) ? one : (onGpuNodes(one) ?? [])));
    this.daemons = this.possible.filter(isEverywhere);
    this.doubtful = matched
      .map(({ daemon }) => daemon)
      .filter((daemon) => !this.daemons.some((one) => one.daemon === daemon));
    const asked = this.daemons.map(({ daemon, admissions }) => [
      daemonSets.indexOf(daemon),
      admissions.map(selectorOf),
    ]);
    const nodes = getOrInsert(shared.nodes, JSON.stringify(asked), () => new Map());
    const loads = new Map<string, Load>();
    const choosy = this.daemons.filter(({ admissions }) => admissions.every(({ onMachines }) => onMachines.length > 0));
    const nodeFor = (machine: Machine): Node => {
      const id = choosy.map((daemon) => runsOn(machine, daemon)).join();
      const load = getOrInsert(loads, id, () => loadOf(this.daemons.filter((one) => runsOn(machine, one))));
      const node = nodeOf(machine, load);
      nodes.set(machine, node);
      return node;
    };
    this.nodes = provider.machines.map((machine) => nodes.get(machine) ?? nodeFor(machine));
  }

  try(workload: Workload, term: readonly LabelTests[]): Outcome {
    const { provider } = this;
    if (provider.unknown && !provider.refuses?.(workload)) return { doubt: provider.unknown };
    const admission = this.admit(workload, term);
    if (typeof admission === "function") return { refusal: admission };

    const needs = needsOf(workload);
    const fit = this.cheapest(needs, admission);
    if (fit === undefined) return this.withoutFit(workload, term, admission);
    const failure = provider.minValues?.size && this.belowMinValues(workload, term, admission);
    if (failure) return failure;
    const doubt =
      admission.doubt ??
      provider.doubt ??
      provider.ignores?.(workload) ??
      this.portClash(workload) ??
      this.mixedFit(needs, admission) ??
      this.crowdedOut(workload, admission);
    return doubt ? { doubt } : { fit };
  }

  /** Whether an empty node could take a pod. Without `bySize`, only its taints and the provider's labels count. */
  admits(workload: Workload, term: readonly LabelTests[], heedsSoftTaints: boolean, bySize = true): boolean {
    const { taints } = this.provider;
    if (heedsSoftTaints && !taints.every((taint) => tolerates(workload.tolerations, taint))) return false;
    const admission = this.admit(workload, term);
    return typeof admission !== "function" && (!bySize || this.cheapest(needsOf(workload), admission) !== undefined);
  }

  /** Whether these limits allow so many nodes, however large they are. */
  allowsAny(limits: Resources, nodes: number): boolean {
    const largestOf = (resource: string): number => mostOf(this.nodes, resource);
    return Object.entries(limits).every(
      ([resource, most]) => nodes * getOrInsert(this.largest, resource, () => largestOf(resource)) <= most,
    );
  }

  /** Those of these nodes whose machines pass a pod's tests of one label. */
  passing(nodes: readonly Node[], label: MachineLabel, wanted: LabelTests): Node[] {
    return nodesPassing(nodes, this.machineTests(label, wanted));
  }

  /** Karpenter leaves room for every DaemonSet that a node may get. Once launched, it has only those that match it. */
  launched({ machine }: Node, zone: string | undefined, capacityType: string): Node {
    const isHere = ({ zones, capacityTypes, onMachines }: Admission): boolean =>
      (zone === undefined || (zones?.includes(zone) ?? true)) &&
      capacityTypes.includes(capacityType) &&
      passesAll(machine, onMachines);
    return nodeOf(machine, loadOf(this.possible.filter(({ admissions }) => admissions.some(isHere))));
  }

  /** Why these machines are too much alike for the provider's `minValues`. */
  lackOfTypes(options: readonly Node[], which = "instance types that fit the pod"): string | undefined {
    for (const [key, least] of this.provider.minValues ?? []) {
      const label = this.provider.label(key);
      if (!("of" in label)) continue;
      const values = new Set<string>();
      const isVaried = options.some(({ machine }) => {
        const value = label.of(machine);
        return value !== undefined && values.add(value).size >= least;
      });
      if (!isVaried) return `has minValues ${least} on ${key}, and the ${which} have ${values.size}`;
    }
    return undefined;
  }

  /** The API server holds a NodeClaim's zones and capacity types to `minValues`, and the launch its cheapest types. */
  whyNoLaunch(options: readonly Node[], reach: Reach, zones: number | undefined): string | undefined {
    const { minValues, capacityTypeLabel, launchesAmong } = this.provider;
    if (!minValues?.size) return undefined;
    const isSold = (type: string): boolean =>
      options.some(({ machine }) => offerOf(machine, { zones: reach.zones, capacityTypes: [type] }));
    for (const [key, least] of minValues) {
      const left =
        stableName(key) === ZONE
          ? zones
          : key === capacityTypeLabel
            ? reach.capacityTypes.filter(isSold).length
            : least;
      if (left !== undefined && left < least)
        return `has minValues ${least} on ${key}, and the pod's NodeClaim would have ${left}`;
    }
    const priced = options.map((node) => ({ node, price: offerOf(node.machine, reach)?.price ?? Number.MAX_VALUE }));
    const cheapest = priced.sort((a, b) => a.price - b.price).slice(0, launchesAmong);
    return this.lackOfTypes(
      cheapest.map(({ node }) => node),
      `${launchesAmong} cheapest instance types that fit the pod, from which it launches,`,
    );
  }

  /** Every machine that a pod fits on, with the most such pods that it may hold. */
  fitting(workload: Workload): { machine: Machine; pods: number }[] {
    const [admissions, needs] = [this.admissionsOf(workload), needsOf(workload)];
    return this.nodes
      .filter((node) => admissions.some((admission) => holds(node, needs, admission)))
      .map((node) => {
        const { machine } = node;
        const more = (resource: string): number => (resource === "memory" ? (machine.memoryMargin?.[1] ?? 0) : 0);
        const counts = needs.all.map(({ resource, amount }) => (room(node, resource) + more(resource)) / amount);
        return { machine, pods: Math.floor(Math.min(...counts)) };
      });
  }

  private withoutFit(workload: Workload, term: readonly LabelTests[], admission: Admission): Outcome {
    const needs = needsOf(workload);
    const doubt = this.provider.otherMachines?.(workload, term) ?? this.closeCall(needs, admission);
    return doubt ? { doubt } : { refusal: () => this.whyNoMachine(needs, admission) };
  }

  private belowMinValues(workload: Workload, term: readonly LabelTests[], admission: Admission): Outcome | undefined {
    const options = holding(this.matching(admission).nodes, workload.requests, admission);
    const lack = this.lackOfTypes(options);
    const failure = lack ?? this.whyNoLaunch(options, admission, zonesAsked(workload, term, admission));
    return failure ? { refusal: () => failure, isFinal: lack === undefined } : undefined;
  }

  private admissionsOf(workload: Workload): Admission[] {
    return workload.terms.map((term) => this.admit(workload, term)).filter((one) => typeof one !== "function");
  }

  private admit(workload: Workload, term: readonly LabelTests[]): Admission | (() => string) {
    const { provider } = this;
    const refusal = provider.refuses?.(workload);
    if (refusal) return () => refusal;
    const taint = untolerated(provider, workload)[0];
    if (taint) {
      const { key, value, effect } = taint;
      return () => `has the taint ${key}${value ? `=${value}` : ""}:${effect}, which the pod does not tolerate`;
    }
    const id = idOf(term);
    let admission = this.admissions.get(id);
    if (admission === undefined) {
      if (this.admissions.size >= MATCHES_KEPT) this.admissions.clear();
      this.admissions.set(id, (admission = this.admitTerm(term)));
    }
    return admission;
  }

  private admitTerm(term: readonly LabelTests[]): Admission | (() => string) {
    const { provider } = this;
    let { zones, capacityTypes } = provider;
    let doubt: string | undefined;
    const onMachines: MachineTests[] = [];
    for (const wanted of term) {
      const { key, tests } = wanted;
      const label = provider.label(key);
      if ("of" in label) {
        onMachines.push(this.machineTests(label, wanted));
        continue;
      }
      const isMet = label.meets(tests);
      if (isMet === false) return () => mismatch(wanted, label.shown);
      if (isMet === undefined) doubt = `may or may not have nodes with ${describeTests(tests)}`;
      if (key === ZONE) zones = zones?.filter((zone) => meets(tests, zone));
      if (key === provider.capacityTypeLabel) capacityTypes = capacityTypes.filter((type) => meets(tests, type));
    }
    return { onMachines, zones, capacityTypes, doubt, matching: undefined };
  }

  private machineTests(label: MachineLabel, { key, tests, id }: LabelTests): MachineTests {
    return { key, tests, id, label, verdicts: getOrInsert(this.shared.verdicts, `${label.id} ${id}`, () => new Map()) };
  }

  /** The nodes whose machines meet a pod's tests. Most pods of a cluster ask the same few things. */
  private matching(admission: Admission): Matching {
    return (admission.matching ??= this.matchingOf(admission));
  }

  private matchingOf(admission: Admission): Matching {
    const id = selectorOf(admission);
    let found = this.matches.get(id);
    if (found === undefined) {
      if (this.matches.size >= MATCHES_KEPT) this.matches.clear();
      const nodes = admission.onMachines.reduce(nodesPassing, this.nodes);
      this.matches.set(
        id,
        (found = { nodes, mostCpu: runningMost(nodes, "cpu"), mostMemory: runningMost(nodes, "memory") }),
      );
    }
    return found;
  }

  private cheapest(needs: Needs, admission: Admission): Fit | undefined {
    const { nodes, mostCpu, mostMemory } = this.matching(admission);
    const start = Math.max(firstReaching(mostCpu, needs.cpu), firstReaching(mostMemory, needs.memory));
    let best: Fit | undefined;
    let bestPrice = Infinity;
    for (let index = start; index < nodes.length; index++) {
      const node = nodes[index] as Node;
      const { machine } = node;
      if (best && lowestPrice(machine) >= bestPrice) break;
      const offer = hasRoom(node, needs) && offerOf(machine, admission);
      if (!offer) continue;
      const price = offer.price ?? Number.MAX_VALUE;
      if (price >= bestPrice) continue;
      best = { provider: this.provider, machine, offer, zones: admission.zones };
      bestPrice = price;
    }
    return best;
  }

  private closeCall(needs: Needs, admission: Admission): string | undefined {
    if (this.provider.launchesToFit) return undefined;
    const isClose = this.nodes.some((node) => holds(node, needs, admission, node.machine.memoryMargin?.[1] ?? 0));
    return isClose ? "has so nearly the memory that the pod requests that only a real node can tell" : undefined;
  }

  private crowdedOut({ requests }: Workload, admission: Admission): string | undefined {
    if (this.doubtful.length === 0) return undefined;
    const together = combine([requests, ...this.doubtful.map((daemon) => daemon.requests)]);
    if (this.cheapest(needsOf({ requests: together }), admission)) return undefined;
    return `may run the DaemonSet ${some(this.doubtful.map(({ name }) => name))}, which would leave no room for the pod`;
  }

  private portClash({ hostPorts }: Workload): string | undefined {
    for (const port of hostPorts) {
      const holder = this.daemons.find(({ daemon }) => daemon.hostPorts.includes(port));
      if (holder) return `may run the DaemonSet ${holder.daemon.name}, which takes the host port ${port}`;
    }
    return undefined;
  }

  private mixedFit(needs: Needs, admission: Admission): string | undefined {
    if (this.provider.launchesToFit) return undefined;
    const others = this.nodes.filter((node) => !holds(node, needs, admission)).map(({ machine }) => machine.name);
    return others.length > 0 ? `may launch ${some(others)}, on which the pod does not fit` : undefined;
  }

  /** Which of a pod's tests leaves no machine, and what the machines before it have instead. */
  private firstUnmet({ onMachines }: Admission): [index: number, shown: string] {
    let [index, left] = [0, this.nodes];
    for (; index < onMachines.length - 1; index++) {
      const passing = nodesPassing(left, onMachines[index] as MachineTests);
      if (passing.length === 0) break;
      left = passing;
    }
    const { label } = onMachines[index] as MachineTests;
    const values = left.map(({ machine }) => label.of(machine)).filter((value) => value !== undefined);
    const among = left.length < this.nodes.length ? " where the rest matches" : "";
    return [index, `${values.length > 0 ? some(values) : "no such label"}${among}`];
  }

  private whyNoMachine(needs: Needs, admission: Admission): string {
    const { isPaused, funnel } = this.provider;
    if (isPaused) return "is set to have no nodes";
    if (this.nodes.length === 0)
      return `can launch no instance type${funnel?.length ? `, after ${funnel.at(-1)?.by}` : ""}`;

    const matching = this.matching(admission);
    if (matching.nodes.length === 0) {
      const [index, shown] = (matching.unmet ??= this.firstUnmet(admission));
      return mismatch(admission.onMachines[index] as MachineTests, shown);
    }
    let left = matching.nodes.filter(({ machine }) => !machine.offers || offerOf(machine, admission));
    if (left.length === 0)
      return "has no matching instance type on offer in the zones and capacity types that the pod allows";

    for (const { resource, amount } of needs.all) {
      const has = (node: Node): number =>
        resource === "cpu" || resource === "memory" ? node[resource] : room(node, resource);
      const largest = left.reduce((best, one) => (has(one) > has(best) ? one : best));
      const most = has(largest);
      if (most >= amount) {
        left = left.filter((one) => has(one) >= amount);
        continue;
      }
      const unmet = `cannot meet the request "${resource}: ${formatAmount(resource, amount)}"`;
      const { machine, taken } = largest;
      if (!machine.allocatable[resource]) return `${unmet}: no matching node has any`;
      const rest = `${formatAmount(resource, Math.max(0, most))}${taken[resource] ? " after DaemonSets" : ""}`;
      return `${unmet}: its largest matching node, ${machine.name}, leaves pods ${rest}`;
    }
    return "has no matching node that is large enough for its DaemonSets";
  }
}

/** The taints that keep a pod off a provider's nodes. */
export function untolerated({ taints, impliedTolerations }: NodeProvider, workload: Workload): Taint[] {
  if (taints.length === 0) return [];
  const tolerations = [...workload.tolerations, ...(impliedTolerations?.(workload) ?? [])];
  return taints.filter((taint) => taint.effect !== "PreferNoSchedule" && !tolerates(tolerations, taint));
}

/** The largest capacity among some machines. */
export function mostOf(nodes: readonly Node[], resource: string): number {
  return nodes.reduce((most, { machine }) => Math.max(most, machine.capacity[resource] ?? 0), 0);
}

type Load = Pick<Node, "daemonSets" | "taken">;

function loadOf(daemons: readonly Daemon[]): Load {
  const daemonSets = daemons.map(({ daemon }) => daemon);
  return { daemonSets, taken: combine(daemonSets.map(({ requests }) => requests)) };
}

function nodeOf(machine: Machine, { daemonSets, taken }: Load): Node {
  const { allocatable, memoryMargin } = machine;
  const memory = (allocatable.memory ?? 0) - (taken.memory ?? 0);
  const cpu = (allocatable.cpu ?? 0) - (taken.cpu ?? 0);
  const pods = (allocatable.pods ?? 0) - (taken.pods ?? 0);
  return { machine, daemonSets, taken, cpu, memory, sureMemory: memory - (memoryMargin?.[0] ?? 0), pods };
}

/** A DaemonSet that selects the labels which a GPU's agents discover runs on the machines that have that GPU. */
function onGpuNodes({ daemon, admissions }: Daemon): Daemon | undefined {
  const asked = daemon.terms.flat().find(({ key, tests }) => DISCOVERED.test(key) && !meets(tests, undefined));
  const [vendor] = /^(nvidia|amd)\.com/.exec(asked?.key.replace(/.*pci-10de.*/, "nvidia.com") ?? "") ?? [];
  if (asked === undefined || vendor === undefined) return undefined;
  const label = { id: vendor, of: ({ capacity }: Machine) => capacity[`${vendor}/gpu`]?.toString() };
  const tests = asked.tests.map((test) => ({ ...test, operator: "Exists" as const }));
  const hasGpu: MachineTests = { ...asked, tests, label, verdicts: new Map() };
  return { daemon, admissions: admissions.map((one) => ({ ...one, onMachines: [...one.onMachines, hasGpu] })) };
}

/** How many zones a pod leaves its NodeClaim, where that is known. A spread picks one. */
function zonesAsked({ topology = [] }: Workload, term: readonly LabelTests[], { zones }: Reach): number | undefined {
  if (topology.some(({ type, key }) => type === "spread" && key === ZONE)) return 1;
  const named = term.find(({ key }) => key === ZONE)?.tests.find(({ operator }) => operator === "In");
  return zones?.length ?? named?.values.length;
}

function runningMost(nodes: readonly Node[], resource: "cpu" | "memory"): number[] {
  let most = -Infinity;
  return nodes.map((node) => (most = Math.max(most, node[resource])));
}

/** The first place in a rising list at which it reaches an amount, or its length. */
function firstReaching(rising: readonly number[], amount: number): number {
  let low = 0;
  let high = rising.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rising[middle] as number) < amount) low = middle + 1;
    else high = middle;
  }
  return low;
}

const termIds = new WeakMap<readonly LabelTests[], string>();

function idOf(term: readonly LabelTests[]): string {
  return termIds.get(term) ?? getOrInsert(termIds, term, () => JSON.stringify(term.map(({ tests }) => tests)));
}

const needed = new WeakMap<Resources, Needs>();

function needsOf({ requests }: Pick<Workload, "requests">): Needs {
  return needed.get(requests) ?? getOrInsert(needed, requests, () => listNeeds(requests));
}

function listNeeds(requests: Resources): Needs {
  const { cpu = 0, memory = 0, pods = 0 } = requests;
  const all = Object.keys(requests).map((resource) => ({ resource, amount: requests[resource] as number }));
  return { cpu, memory, pods, all, others: all.filter(({ resource }) => !/^(cpu|memory|pods)$/.test(resource)) };
}

/** Those of these nodes that have room for some requests, and are on offer. */
export function holding(nodes: readonly Node[], requests: Resources, reach: Reach): Node[] {
  const needs = listNeeds(requests);
  return nodes.filter(
    (node) => hasRoom(node, needs) && (node.machine.offers === undefined || offerOf(node.machine, reach) !== undefined),
  );
}

function room({ machine, taken }: Node, resource: string): number {
  return (machine.allocatable[resource] ?? 0) - (taken[resource] ?? 0);
}

/** `margin` is added to the node's memory. Without it, the worst case counts. */
function hasRoom(node: Node, needs: Needs, margin?: number): boolean {
  return (
    needs.cpu <= node.cpu &&
    needs.memory <= (margin === undefined ? node.sureMemory : node.memory + margin) &&
    needs.pods <= node.pods &&
    (needs.others.length === 0 || hasOthers(node, needs))
  );
}

function hasOthers(node: Node, { others }: Needs): boolean {
  return others.every(({ resource, amount }) => amount <= room(node, resource));
}

function holds(node: Node, needs: Needs, admission: Admission, margin?: number): boolean {
  return (
    hasRoom(node, needs, margin) &&
    passesAll(node.machine, admission.onMachines) &&
    offerOf(node.machine, admission) !== undefined
  );
}

/** The same for all admissions that ask the same of a machine. */
function selectorOf({ onMachines }: Admission): string {
  return onMachines.map(({ label, id }) => label.id + id).join();
}

function nodesPassing(nodes: readonly Node[], tests: MachineTests): Node[] {
  return nodes.filter(({ machine }) => passes(machine, tests));
}

function passes(machine: Machine, { label, tests, verdicts }: MachineTests): boolean {
  let verdict = verdicts.get(machine.name);
  if (verdict === undefined) verdicts.set(machine.name, (verdict = meets(tests, label.of(machine))));
  return verdict;
}

function runsOn(machine: Machine, { admissions }: { readonly admissions: readonly Admission[] }): boolean {
  return admissions.some(({ onMachines }) => passesAll(machine, onMachines));
}

function passesAll(machine: Machine, all: readonly MachineTests[]): boolean {
  return all.every((tests) => passes(machine, tests));
}

function mismatch({ tests }: LabelTests, shown: string): string {
  const sources = [...new Set(tests.map(({ source }) => source))].join(" and ");
  return `does not meet the ${sources} ${describeTests(tests)}: its nodes have ${shown}`;
}
