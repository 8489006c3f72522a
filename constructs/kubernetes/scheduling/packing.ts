// Packs workloads onto a cluster's nodes. Pods take the nodes that are there, then Karpenter launches more as its
// `Scheduler.Solve` does, and then the cluster autoscaler grows the groups.
import { getOrInsert, mapValues } from "../../core";
import type { Resources } from "../quantity";
import { mostOf, untolerated, type Candidates, type Node } from "./candidates";
import { NodeClaim } from "./claim";
import { HOSTNAME, meets, ZONE } from "./labels";
import { offerOf, type Machine, type NodeProvider, type Offer } from "./nodes";
import { Topology, type Constraint } from "./topology";
import { byLabel, type LabelTests, type TopologyRule, type Workload } from "./workloads";

export interface PackedNode {
  readonly provider: NodeProvider;
  readonly machine: Machine;
  readonly offer: Offer;
  /** How many pods of each workload it runs. */
  readonly pods: ReadonlyMap<Workload, number>;
  readonly daemonSets: readonly Workload[];
}

export interface Packed {
  readonly nodes: readonly PackedNode[];
  /** How many pods of each workload found no node. */
  readonly pending: ReadonlyMap<Workload, number>;
  /** Whether it stopped at more pods or nodes than a cluster can have. */
  readonly isCut: boolean;
}

/** Kubernetes is tested up to 150,000 pods, and GKE's usual limit is 15,000 nodes. */
export const MOST = { pods: 150_000, nodes: 15_000 };
/** Nodes whose zones are not known are taken to be in three. */
const SOME_ZONES = ["1", "2", "3"];
/** Karpenter plans every 10 seconds while a pod is not bound, and a node is taken to be ready in a minute. */
const PLANS_WHILE_BOOTING = 6;

/** One way to place a pod. Karpenter tries it with all of its preferences first, and gives them up one by one. */
interface Attempt {
  readonly term: readonly LabelTests[];
  /** The part of `term` that is required. */
  readonly required: readonly LabelTests[];
  readonly rules: readonly TopologyRule[];
  readonly heedsSoftTaints: boolean;
}

/** Who places the pods: kube-scheduler alone, or with Karpenter or the cluster autoscaler adding nodes. */
type Actor = "scheduler" | "karpenter" | "autoscaler";

/** The workloads in `first`, such as the cluster's own, are placed before the others. */
export function pack(
  all: readonly Candidates[],
  workloads: readonly Workload[],
  first: readonly Workload[] = [],
): Packed {
  return new Packer(all, [...first, ...workloads]).run(new Set(first));
}

/** Where the pods of one workload may still go, in one attempt. */
class Search {
  readonly order: Order;
  nodes: NodeClaim[] = [];
  claims: NodeClaim[] = [];
  constraints: readonly Constraint[] = [];
  /** The sources that may yet give a node, once one is needed. */
  open: Set<Candidates> | undefined = undefined;
  private readonly verdicts = new Map<Candidates, boolean>();

  constructor(
    readonly workload: Workload,
    private readonly attempt: Attempt,
    readonly actor: Actor,
    readonly sources: readonly Candidates[],
  ) {
    this.order = actor === "karpenter" ? firstNameLast : emptiestLast;
  }

  admits(candidates: Candidates): boolean {
    const { term, heedsSoftTaints } = this.attempt;
    let verdict = this.verdicts.get(candidates);
    if (verdict === undefined)
      this.verdicts.set(candidates, (verdict = candidates.admits(this.workload, term, heedsSoftTaints)));
    return verdict;
  }

  queueOf(all: readonly NodeClaim[], order: Order): NodeClaim[] {
    return all.filter((claim) => claim.mayHold(this.workload.requests) && this.isOpen(claim)).sort(order);
  }

  addTo(claim: NodeClaim): ReturnType<NodeClaim["add"]> {
    return claim.add(this.workload, this.attempt.term, this.constraints);
  }

  private isOpen({ offer, candidates }: NodeClaim): boolean {
    const { term, heedsSoftTaints } = this.attempt;
    return offer ? candidates.admits(this.workload, term, heedsSoftTaints, false) : this.admits(candidates);
  }
}

class Packer {
  private pending: Map<Workload, number>;
  private topology: Topology;
  private readonly zones: readonly string[];
  /** The pools that launch nodes to fit, in Karpenter's order. */
  private readonly pools: readonly Candidates[];
  private nodes: NodeClaim[] = [];
  private claims: NodeClaim[] = [];
  /** What each provider's limits leave, with its number of `nodes`. */
  private readonly remaining = new Map<Candidates, Resources>();
  private poolsWithRoom: readonly Candidates[] | undefined = undefined;
  /** Caches the machines that fit within each entry of `remaining`. */
  private readonly allowed = new WeakMap<Resources, readonly Node[]>();
  private readonly crowding = new Map<string, number>();
  private readonly stranded = new Set<Workload>();
  private placed = 0;
  private named = 0;

  constructor(
    private readonly all: readonly Candidates[],
    private readonly workloads: readonly Workload[],
  ) {
    const amount = (workload: Workload, resource: string): number => workload.requests[resource] ?? 0;
    const largestFirst = workloads
      .filter(({ replicas }) => replicas > 0)
      .sort((a, b) => amount(b, "cpu") - amount(a, "cpu") || amount(b, "memory") - amount(a, "memory"));
    this.pending = new Map(largestFirst.map((workload) => [workload, workload.replicas]));
    this.topology = new Topology(workloads);
    this.zones = all.find(({ provider }) => provider.zones?.length)?.provider.zones ?? SOME_ZONES;
    this.pools = all
      .filter(({ provider }) => provider.launchesToFit && !provider.claims && !provider.unknown)
      .sort((a, b) => byWeight(a.provider, b.provider));
    for (const candidates of all) {
      const { limits, maxNodes = Infinity } = candidates.provider;
      this.remaining.set(candidates, Object.assign({}, limits, { nodes: maxNodes }));
    }
  }

  run(first: ReadonlySet<Workload>): Packed {
    const [alone, refused] = this.placeAlone();
    for (const candidates of this.all) {
      const { minNodes = 0, launchesToFit } = candidates.provider;
      if (launchesToFit || candidates.nodes.length === 0) continue;
      for (let index = 0; index < minNodes && !this.isCut; index++) this.launch(this.claimOn(candidates));
    }
    for (const workload of first) this.place(workload, "scheduler");
    this.round("scheduler");
    this.provision();
    while (this.round("karpenter") || this.round("scheduler") || this.round("autoscaler"));

    const nodes = this.nodes.map(({ candidates: { provider }, options, offer, pods }): PackedNode => {
      const [{ machine, daemonSets }] = options as [Node];
      return { provider, machine, offer: { ...offer, zone: provider.zones && offer?.zone }, pods, daemonSets };
    });
    return { nodes: [...nodes, ...alone], pending: new Map([...this.pending, ...refused]), isCut: this.isCut };
  }

  private get isCut(): boolean {
    return this.placed >= MOST.pods || this.nodes.length + this.claims.length >= MOST.nodes;
  }

  /** Places the pods that get a node each, as on Fargate. It also returns the pods that such a provider claims and cannot run. */
  private placeAlone(): [PackedNode[], Map<Workload, number>] {
    const [nodes, refused] = [[] as PackedNode[], new Map<Workload, number>()];
    for (const [workload, replicas] of this.pending) {
      const claimant = this.all.find(({ provider }) => provider.claims?.(workload));
      if (claimant === undefined) continue;
      const { provider } = claimant;
      const isTaken = workload.terms.some((term) => !("refusal" in claimant.try(workload, term)));
      const machine = isTaken && replicas < MOST.nodes ? provider.sizedFor?.(workload) : undefined;
      this.pending.delete(workload);
      if (machine === undefined) refused.set(workload, replicas);
      else {
        const offer = { capacityType: "on-demand", price: machine.onDemandPrice };
        const node = { provider, machine, offer, pods: new Map([[workload, 1]]), daemonSets: [] };
        nodes.push(...Array.from({ length: replicas }, () => node));
      }
    }
    return [nodes, refused];
  }

  /**
   * Until its nodes are ready, Karpenter reschedules all of their pods, and launches more nodes for those that no
   * longer fit. The extra nodes count against a pool's limits, so they decide which leftover pods run. Without limits
   * or leftover pods, consolidation would remove the extra nodes, so they are left out.
   */
  private provision(): void {
    const [unbound, ready, placedOnReady] = [new Map(this.pending), this.nodes.length, this.placed];
    const hasLimits = this.pools.some((pool) => Object.values(this.remaining.get(pool) ?? {}).some(Number.isFinite));
    // With a single workload, rescheduling would only swap identical pods.
    if (!hasLimits || unbound.size < 2 || !this.round("karpenter")) return;
    for (let plans = 1; plans < PLANS_WHILE_BOOTING && this.pending.size > 0 && !this.isCut; plans++) {
      const { nodes, pending, topology, placed } = this;
      this.nodes = nodes.map((node, index) => (index < ready ? node : node.emptied()));
      [this.pending, this.topology, this.placed] = [new Map(unbound), new Topology(this.workloads), placedOnReady];
      for (const node of this.nodes)
        for (const [workload, count] of node.pods)
          for (let pod = 0; pod < count; pod++) this.topology.record(workload, (key) => node.settle(key));
      this.round("karpenter");
      if (this.nodes.length > nodes.length) continue;
      // A plan that launches nothing has no effect.
      [this.nodes, this.pending, this.topology, this.placed] = [nodes, pending, topology, placed];
      return;
    }
  }

  /** Tries each pending pod once, and launches the resulting claims. Returns whether any pod got a node. */
  private round(actor: Actor): boolean {
    const before = this.placed;
    const limits = new Map(this.remaining);
    // Placing one pod can make room for another, through affinity or by evening out a spread. So repeat until nothing
    // changes.
    for (let last = -1, isFirst = true; last < this.placed; isFirst = false) {
      last = this.placed;
      for (const workload of [...this.pending.keys()])
        if (isFirst || workload.topology?.length) this.place(workload, actor);
    }
    if (actor !== "karpenter") return this.placed > before;

    for (const [candidates, left] of limits) this.setRemaining(candidates, left);
    const { claims } = this;
    this.claims = [];
    for (const claim of claims) {
      if (claim.whyNoLaunch() === undefined) this.launch(claim);
      else this.strand(claim);
    }
    return this.placed > before;
  }

  /** Returns the pods of a claim that cannot launch to pending. Karpenter would make the same claim again, so they stay there. */
  private strand({ pods }: NodeClaim): void {
    for (const [workload, count] of pods) {
      this.pending.set(workload, (this.pending.get(workload) ?? 0) + count);
      this.stranded.add(workload);
    }
  }

  private place(workload: Workload, actor: Actor): void {
    let left = this.pending.get(workload) ?? 0;
    const sources = this.sourcesFor(workload, actor);
    if (left === 0 || workload.unread || (actor !== "scheduler" && sources.length === 0)) return;
    for (const attempt of attemptsOf(workload, actor, sources[0]?.provider.ignoresPreferences)) {
      const search = this.searchFor(workload, attempt, actor, sources);
      while (left > 0 && !this.isCut && this.placeOne(search)) left--;
      if (left === 0) break;
    }
    if (left > 0) this.pending.set(workload, left);
    else this.pending.delete(workload);
  }

  private searchFor(workload: Workload, attempt: Attempt, actor: Actor, sources: readonly Candidates[]): Search {
    const search = new Search(workload, attempt, actor, sources);
    search.nodes = search.queueOf(this.nodes, search.order);
    search.claims = search.queueOf(this.claims, emptiestLast);
    search.constraints = this.topology.constraints(workload, attempt.rules, (rule) => {
      const counted = actor === "karpenter" ? this.pools : sources.filter((one) => search.admits(one));
      return this.domainsOf(rule, workload, attempt, actor, counted);
    });
    return search;
  }

  private placeOne(search: Search): boolean {
    const claim =
      this.addToAny(search, search.nodes, search.order) ??
      this.addToAny(search, search.claims, emptiestLast) ??
      this.addToNew(search);
    if (claim === undefined) return false;
    this.topology.record(search.workload, (key) => claim.settle(key));
    this.placed++;
    return true;
  }

  /** Where new nodes may come from, in the order in which they are tried. */
  private sourcesFor(workload: Workload, actor: Actor): readonly Candidates[] {
    if (actor === "autoscaler") return this.groupsFor(workload);
    if (actor === "scheduler" || this.stranded.has(workload) || this.pools[0]?.provider.ignores?.(workload)) return [];
    return (this.poolsWithRoom ??= this.pools.filter((pool) => this.hasRoom(pool)));
  }

  private hasRoom(candidates: Candidates): boolean {
    return candidates.nodes.length > 0 && (this.remaining.get(candidates)?.nodes ?? 0) > 0;
  }

  private setRemaining(candidates: Candidates, left: Resources): void {
    this.remaining.set(candidates, left);
    this.poolsWithRoom = undefined;
  }

  private groupsFor(workload: Workload): Candidates[] {
    // The autoscalers' expanders differ. This one picks the group that runs the pending pods at the lowest cost.
    const costOf = (candidates: Candidates): number => {
      const [{ machine, pods } = { machine: undefined, pods: 1 }] = candidates.fitting(workload);
      const price = machine && (offerOf(machine, candidates.provider)?.price ?? machine.cpu);
      return (price ?? Number.MAX_VALUE) * Math.ceil((this.pending.get(workload) ?? 0) / (workload.onePer ? 1 : pods));
    };
    return this.all
      .filter((candidates) => !candidates.provider.launchesToFit && this.hasRoom(candidates))
      .map((candidates) => ({ candidates, cost: costOf(candidates) }))
      .sort((a, b) => a.cost - b.cost)
      .map(({ candidates }) => candidates);
  }

  /** Adds a pod to the first claim that takes it. Claims that can never take such a pod are removed from the queue. */
  private addToAny(search: Search, queue: NodeClaim[], order: Order): NodeClaim | undefined {
    for (let index = queue.length - 1; index >= 0; index--) {
      const claim = queue[index] as NodeClaim;
      const outcome = search.addTo(claim);
      if (outcome === "for now") continue;
      queue.splice(index, 1);
      if (outcome === "never") continue;
      claim.turn = -++this.named;
      enqueue(queue, claim, order);
      return claim;
    }
    return undefined;
  }

  /** Adds a pod to a new claim of the first source that takes it. */
  private addToNew(search: Search): NodeClaim | undefined {
    const { actor, constraints } = search;
    const open = (search.open ??= new Set(search.sources));
    for (const candidates of open) {
      const claim = search.admits(candidates) ? this.claimOn(candidates) : undefined;
      const outcome = claim?.options.length ? search.addTo(claim) : "never";
      if (outcome === "never" && !constraints.some(isFickle)) open.delete(candidates);
      if (claim === undefined || outcome !== "added") continue;
      claim.turn = ++this.named;
      if (actor === "karpenter") this.reserve(claim);
      else this.launch(claim);
      enqueue(actor === "karpenter" ? search.claims : search.nodes, claim, emptiestLast);
      return claim;
    }
    return undefined;
  }

  /** An empty claim within what the provider's limits leave. A group launches the first of its types. */
  private claimOn(candidates: Candidates): NodeClaim {
    const { zones = this.zones } = candidates.provider;
    const left = this.remaining.get(candidates) ?? {};
    const options = getOrInsert(this.allowed, left, () => allowedBy(left, candidates));
    return new NodeClaim(String(++this.named), candidates, options, zones);
  }

  /** Until a claim is launched, Karpenter charges the limits for the largest machine that it may be. */
  private reserve(claim: NodeClaim): void {
    this.claims.push(claim);
    this.charge(claim);
  }

  private launch(claim: NodeClaim): void {
    if (claim.options.length === 0) return;
    const { name } = claim.candidates.provider;
    claim.launch((zone) => this.crowding.get(`${name} ${zone}`) ?? 0);
    const place = `${name} ${claim.offer?.zone}`;
    this.crowding.set(place, (this.crowding.get(place) ?? 0) + 1);
    this.nodes.push(claim);
    this.charge(claim);
  }

  private charge({ candidates, options }: NodeClaim): void {
    const left = this.remaining.get(candidates) ?? {};
    const most = (resource: string): number => (resource === "nodes" ? 1 : mostOf(options, resource));
    this.setRemaining(
      candidates,
      mapValues(left, (amount, resource) => amount - most(resource)),
    );
  }

  /**
   * The domains of a topology spread. kube-scheduler counts those of the nodes that the pod selects. Karpenter adds
   * those of all its pools, selected or not. An actor that adds nodes can always add an empty domain.
   */
  private domainsOf(
    { key, honorsTaints }: TopologyRule,
    workload: Workload,
    { required }: Attempt,
    actor: Actor,
    sources: readonly Candidates[],
  ): string[] {
    if (key === HOSTNAME && actor !== "scheduler") return [];
    const isCounted = ({ provider }: Candidates): boolean =>
      !honorsTaints || untolerated(provider, workload).length === 0;
    const domains = new Set<string>();
    for (const node of this.nodes) {
      const [value] = node.valuesOf(key);
      if (value !== undefined && !domains.has(value) && isCounted(node.candidates) && node.selectedBy(required))
        domains.add(value);
    }
    const asked = required.find((one) => one.key === key)?.tests ?? [];
    for (const candidates of sources.filter(isCounted)) {
      const { zones } = candidates.provider;
      const values = new NodeClaim("", candidates, candidates.nodes, zones ?? this.zones).valuesOf(key);
      for (const value of values) if (meets(asked, value) || (key === ZONE && !zones)) domains.add(value);
    }
    return [...domains];
  }
}

/** The machines that fit within what a provider's limits leave. */
function allowedBy({ nodes = 0, ...limits }: Resources, candidates: Candidates): readonly Node[] {
  if (nodes <= 0) return [];
  const { usualMachine } = candidates.provider;
  const usual = usualMachine
    ? candidates.nodes.filter(({ machine }) => machine.name === usualMachine)
    : candidates.nodes;
  if (candidates.allowsAny(limits, 1)) return usual;
  return Object.entries(limits).reduce(
    (left, [resource, most]) => left.filter(({ machine }) => (machine.capacity[resource] ?? 0) <= most),
    usual,
  );
}

/** Karpenter tries the heaviest pool first, and among equals the one whose name sorts last. */
export function byWeight(a: NodeProvider, b: NodeProvider): number {
  return (b.weight ?? 0) - (a.weight ?? 0) || (a.name < b.name ? 1 : -1);
}

function isFickle({ isLasting }: Constraint): boolean {
  return !isLasting;
}

/** Queues are read from their end, so the claim to try first sorts last. */
type Order = (a: NodeClaim, b: NodeClaim) => number;

/**
 * Follows Karpenter's `sortExistingNodes`: ready nodes first, then by name. A real name is the pool's plus a random
 * suffix, so age stands in for the suffix.
 */
function firstNameLast(a: NodeClaim, b: NodeClaim): number {
  const one = a.candidates.provider;
  const other = b.candidates.provider;
  if (one === other) return Number(b.name) - Number(a.name);
  return Number(!one.launchesToFit) - Number(!other.launchesToFit) || (one.name < other.name ? 1 : -1);
}

function emptiestLast(a: NodeClaim, b: NodeClaim): number {
  return b.size - a.size || b.turn - a.turn;
}

function enqueue(queue: NodeClaim[], claim: NodeClaim, order: Order): void {
  let low = 0;
  let high = queue.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (order(queue[middle] as NodeClaim, claim) < 0) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, claim);
}

/** Karpenter's `Preferences.Relax`: it keeps only the last required term once it has tried them all. */
function attemptsOf(
  { terms, preferences = [], topology = [] }: Workload,
  actor: Actor,
  ignoresPreferences = false,
): Attempt[] {
  const hard = topology.filter(({ isRequired }) => isRequired);
  const plain = terms.map((term) => ({ term, required: term, rules: hard, heedsSoftTaints: false }));
  const last = terms.at(-1);
  if (actor !== "karpenter" || last === undefined) return plain;

  // `preferencePolicy: Ignore` leaves a PreferNoSchedule taint in force.
  let soft = ignoresPreferences ? [] : topology.filter(({ isRequired }) => !isRequired);
  let wishes = ignoresPreferences ? [] : preferences;
  const attempt = (required: readonly LabelTests[]): Attempt => ({
    term: wishes[0] ? byLabel([...required, ...wishes[0]].flatMap(({ tests }) => tests)) : required,
    required,
    rules: [...hard, ...soft],
    heedsSoftTaints: true,
  });
  const attempts = terms.map(attempt);
  while (soft.length + wishes.length > 0) {
    if (wishes.length > 0 && (soft[0]?.type ?? "spread") === "spread") wishes = wishes.slice(1);
    else soft = soft.slice(1);
    attempts.push(attempt(last));
  }
  return [...attempts, ...plain.slice(-1)];
}
