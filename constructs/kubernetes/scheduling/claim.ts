// A node that pods are being added to. As in Karpenter's NodeClaim, each pod narrows the machines and zones that it may
// have.
import { combine, type Resources } from "../quantity";
import { holding, type Candidates, type Node } from "./candidates";
import { HOSTNAME, meets, ZONE } from "./labels";
import { lowestPrice, offerOf, type NodeProvider, type Offer } from "./nodes";
import type { Constraint } from "./topology";
import { byLabel, type LabelTests, type Workload } from "./workloads";

interface Shape {
  /** The machines that it may be, the cheapest first. */
  readonly options: readonly Node[];
  readonly zones: readonly string[];
  readonly capacityTypes: readonly string[];
  /** What its pods have asked of its labels. */
  readonly tests: readonly LabelTests[];
}

interface Choice {
  readonly node: Node;
  readonly offer: Offer;
  /** The price by which it is chosen. */
  readonly rank: number;
}

/** Only AWS knows whether a reservation has room, so it comes last. */
const LAUNCH_ORDER = ["spot", "on-demand", "reserved"];

export class NodeClaim {
  readonly pods = new Map<Workload, number>();
  /** What the pods request, without the DaemonSets. */
  requested: Resources = {};
  /** Set once it is launched, after which it has one machine, zone and capacity type. */
  offer?: Offer;
  /** Breaks the tie between claims that have the same number of pods. */
  turn = 0;
  private shape: Shape;
  /** The most that any of its machines has free. It is a quick test that rejects most pods. */
  private readonly free = { cpu: Infinity, memory: Infinity, pods: Infinity };
  private readonly unmet = new Set<string>();
  private hostPorts: readonly string[] = [];

  /** `zones` are made up where the provider's are not known. */
  constructor(
    readonly name: string,
    readonly candidates: Candidates,
    options: readonly Node[],
    zones: readonly string[],
  ) {
    this.shape = { options, zones, capacityTypes: candidates.provider.capacityTypes, tests: [] };
  }

  get options(): readonly Node[] {
    return this.shape.options;
  }

  get size(): number {
    return this.requested.pods ?? 0;
  }

  mayHold({ cpu = 0, memory = 0 }: Resources): boolean {
    return cpu <= this.free.cpu && memory <= this.free.memory && this.free.pods > 0;
  }

  selectedBy(term: readonly LabelTests[]): boolean {
    return this.narrowed(term) !== undefined;
  }

  /** Adds a pod. Otherwise it returns `never` if the pod cannot fit, or `for now` if a topology constraint refuses it. */
  add(
    workload: Workload,
    term: readonly LabelTests[],
    constraints: readonly Constraint[],
  ): "added" | "never" | "for now" {
    const { requests, hostPorts } = workload;
    if (!this.mayHold(requests) || hostPorts.some((port) => this.hostPorts.includes(port))) return "never";
    let shape = this.narrowed(term);
    for (const { key, allowed, isLasting } of constraints) {
      if (shape === undefined) break;
      const values = this.valuesOf(key, shape);
      const kept = allowed(values);
      if (kept.length === 0) return isLasting ? "never" : "for now";
      if (kept.length < values.length) shape = this.pinned(shape, key, kept);
    }
    if (shape === undefined) return "never";

    const requested = combine([this.requested, requests]);
    const options = holding(shape.options, requested, this.reachOf(shape));
    if (options.length === 0 || (!this.offer && this.candidates.lackOfTypes(options))) return "never";

    this.requested = requested;
    this.pods.set(workload, (this.pods.get(workload) ?? 0) + 1);
    if (hostPorts.length > 0) this.hostPorts = [...this.hostPorts, ...hostPorts];
    this.reshape({ options, zones: shape.zones, capacityTypes: shape.capacityTypes, tests: shape.tests });
    return "added";
  }

  /** The values that it may have for a label. */
  valuesOf(key: string, shape = this.shape): readonly string[] {
    const { provider } = this.candidates;
    if (key === HOSTNAME) return [this.name];
    if (key === ZONE) return shape.zones;
    if (key === provider.capacityTypeLabel) return shape.capacityTypes;
    const label = provider.label(key);
    if ("of" in label) return [...new Set(shape.options.flatMap(({ machine }) => label.of(machine) ?? []))];
    const asked = shape.tests.filter((one) => one.key === key).flatMap(({ tests }) => tests);
    return label.values?.filter((value) => meets(asked, value)) ?? [];
  }

  /** Fixes a label to one of its possible values, for which one of the claim's machines is on offer. */
  settle(key: string): string | undefined {
    const values = this.valuesOf(key);
    if (values.length < 2) return values[0];
    const isOffered = (shape?: Shape): shape is Shape =>
      shape?.options.some(({ machine }) => offerOf(machine, this.reachOf(shape))) ?? false;
    const preferred = key === this.candidates.provider.capacityTypeLabel ? values.toReversed() : values;
    const shape = preferred.map((value) => this.pinned(this.shape, key, [value])).find(isOffered);
    if (shape) this.reshape(shape);
    return this.valuesOf(key)[0];
  }

  /** Why this claim could never launch a node. */
  whyNoLaunch(): string | undefined {
    return this.candidates.whyNoLaunch(this.options, this.reachOf(this.shape), this.shape.zones.length);
  }

  /**
   * Picks the cheapest of its machines, on Spot if that is allowed. `crowding` breaks the tie between zones with the
   * same price.
   */
  launch(crowding: (zone: string) => number): void {
    const { provider } = this.candidates;
    const zones = this.shape.zones.toSorted((a, b) => crowding(a) - crowding(b));
    const cheapest = (capacityType: string, skips?: NodeProvider["avoids"]): Choice | undefined => {
      let best: Choice | undefined;
      for (const node of this.options) {
        const { machine } = node;
        if (best && !this.candidates.hasAssumedPrices && lowestPrice(machine) >= best.rank) break;
        if (skips?.(machine)) continue;
        for (const zone of zones) {
          const found = offerOf(machine, { zones: provider.zones && [zone], capacityTypes: [capacityType] });
          const offer = { zone, capacityType, price: found?.price };
          const rank = machine.assumedPrice?.(offer) ?? offer.price ?? Number.MAX_VALUE;
          if (found && rank < (best?.rank ?? Infinity)) best = { node, offer, rank };
        }
      }
      return best;
    };
    let choice: Choice | undefined;
    for (const skips of [provider.minValues?.size ? undefined : provider.avoids, undefined])
      for (const type of LAUNCH_ORDER) if (this.shape.capacityTypes.includes(type)) choice ??= cheapest(type, skips);
    // A node group may name an instance type that its zones do not offer.
    const { node = this.options[0] as Node, offer = { zone: zones[0], capacityType: this.shape.capacityTypes[0] } } =
      choice ?? {};
    this.offer = offer;
    const [zone = "", capacityType = ""] = [offer.zone, offer.capacityType];
    const options = [this.candidates.launched(node, provider.zones && zone, capacityType)];
    this.reshape({ options, zones: [zone], capacityTypes: [capacityType], tests: this.shape.tests });
  }

  /** The same launched node without its pods. */
  emptied(): NodeClaim {
    const empty = new NodeClaim(this.name, this.candidates, this.options, this.shape.zones);
    empty.offer = this.offer;
    empty.reshape(this.shape);
    return empty;
  }

  private reshape(shape: Shape): void {
    this.shape = shape;
    let cpu = 0;
    let memory = 0;
    let pods = 0;
    for (const node of shape.options) {
      if (node.cpu > cpu) cpu = node.cpu;
      if (node.sureMemory > memory) memory = node.sureMemory;
      if (node.pods > pods) pods = node.pods;
    }
    this.free.cpu = cpu - (this.requested.cpu ?? 0);
    this.free.memory = memory - (this.requested.memory ?? 0);
    this.free.pods = pods - this.size;
  }

  private reachOf({ zones, capacityTypes }: Shape): Parameters<typeof offerOf>[1] {
    return { zones: this.candidates.provider.zones && zones, capacityTypes };
  }

  private narrowed(term: readonly LabelTests[]): Shape | undefined {
    let { shape } = this;
    for (const wanted of term) {
      if (shape.tests.some(({ key, id }) => id === wanted.id && key === wanted.key)) continue;
      const id = wanted.key + wanted.id;
      const next = this.unmet.has(id) ? undefined : this.restricted(shape, wanted);
      if (next === undefined && shape === this.shape) this.unmet.add(id);
      if (next === undefined) return undefined;
      shape = next;
    }
    return shape;
  }

  private pinned(shape: Shape, key: string, values: readonly string[]): Shape | undefined {
    if (key === ZONE)
      return { options: shape.options, zones: values, capacityTypes: shape.capacityTypes, tests: shape.tests };
    const [wanted] = byLabel([{ written: key, operator: "In", values, source: "topology spread" }]) as [LabelTests];
    return this.restricted(shape, wanted);
  }

  private restricted(shape: Shape, wanted: LabelTests): Shape | undefined {
    const { provider } = this.candidates;
    const { key } = wanted;
    const tests = shape.tests.concat(wanted);
    const left = (values: readonly string[]): string[] => values.filter((value) => meets(wanted.tests, value));
    const label = provider.label(key);
    const next = {
      options: "of" in label ? this.candidates.passing(shape.options, label, wanted) : shape.options,
      zones: key === ZONE && provider.zones ? left(shape.zones) : shape.zones,
      capacityTypes: key === provider.capacityTypeLabel ? left(shape.capacityTypes) : shape.capacityTypes,
      tests,
    };
    const isMet =
      "of" in label || label.meets(tests.filter((one) => one.key === key).flatMap((one) => one.tests)) !== false;
    return isMet && next.options.length > 0 && next.zones.length > 0 && next.capacityTypes.length > 0
      ? next
      : undefined;
  }
}
