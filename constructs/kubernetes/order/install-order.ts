import { closure, groupBy } from "../../core";
import { isMap } from "../../core/maps";
import type { KubernetesObject } from "../fields";
import { isNamespace, type Installable, type NeededApi } from "../installable";
import {
  CLUSTER_SCOPED,
  groupOf,
  isBuiltIn,
  PRIORITY_CLASS,
  RUNTIME_CLASS,
  STORAGE_CLASS,
  SYSTEM_NAMESPACES,
  typeOf,
} from "../objects/kinds";

/** Who waits for whom. Nothing here recurses, since a chain may be thousands long. */
export class Graph<Node> {
  private readonly earlier = new Map<Node, Set<Node>>();
  private readonly later = new Map<Node, Set<Node>>();

  add(first: Node, then: Node): void {
    this.earlier.set(then, (this.earlier.get(then) ?? new Set<Node>()).add(first));
    this.later.set(first, (this.later.get(first) ?? new Set<Node>()).add(then));
  }

  /** Makes each of the others wait for `first`, except those that `first` waits for. */
  addUnlessCircular(first: Node, others: readonly Node[]): void {
    const added = others.filter((then) => !this.before(then).has(first));
    if (added.length === 0) return;
    const awaited = this.allBefore([first]);
    for (const then of added) if (!awaited.has(then)) this.add(first, then);
  }

  /** What a node waits for directly. */
  before(node: Node): ReadonlySet<Node> {
    return this.earlier.get(node) ?? new Set();
  }

  /** The nodes themselves and all that they wait for, as far as the way leads over nodes that `admits` accepts. */
  allBefore(nodes: Iterable<Node>, admits?: (node: Node) => boolean): Set<Node> {
    return reach(this.earlier, nodes, admits);
  }

  /** Likewise, for what waits for them. */
  allAfter(nodes: Iterable<Node>, admits?: (node: Node) => boolean): Set<Node> {
    return reach(this.later, nodes, admits);
  }

  /** The nodes, each after what it waits for, and the cycles that prevent that. In a cycle each waits for the next. */
  sort(nodes: readonly Node[]): { sorted: Node[]; cycles: Node[][] } {
    const sorted = new Set<Node>();
    const cycles: Node[][] = [];
    const trail: { node: Node; rest: Iterator<Node> }[] = [];
    const depths = new Map<Node, number>();
    // Circles that share a node are reported one at a time, so the trail up to here starts no other.
    let reported = 0;

    const enter = (node: Node): void => {
      if (sorted.has(node)) return;
      const depth = depths.get(node);
      if (depth === undefined) {
        depths.set(node, trail.length);
        trail.push({ node, rest: this.before(node).values() });
      } else if (depth >= reported) {
        cycles.push(trail.slice(depth).map((one) => one.node));
        reported = trail.length;
      }
    };
    for (const node of nodes) {
      enter(node);
      for (let top = trail.at(-1); top !== undefined; top = trail.at(-1)) {
        const next = top.rest.next();
        if (!next.done) {
          enter(next.value);
          continue;
        }
        trail.pop();
        sorted.add(top.node);
        reported = Math.min(reported, trail.length);
      }
    }
    return { sorted: [...sorted], cycles };
  }
}

function reach<Node>(
  edges: ReadonlyMap<Node, ReadonlySet<Node>>,
  from: Iterable<Node>,
  admits: (node: Node) => boolean = () => true,
): Set<Node> {
  return closure([...from].filter(admits), (node) => [...(edges.get(node) ?? [])].filter(admits));
}

/** What may run side by side, except where one awaits another. All of it waits for the phases before. */
export interface Phase<One> {
  /** Unique in its order: a stage, and the key of what divides that stage. */
  readonly name: readonly string[];
  /** Each after those that it awaits. */
  readonly steps: readonly One[];
}

/**
 * One order for all that is installed on a cluster. In an app it is what `dependsOn` says. With a fleet file's `stages`,
 * what an add-on needs is binding too, what else is known of CRDs, namespaces and classes counts wherever it makes no cycle, and
 * the stages decide the rest.
 */
export class InstallOrder<One extends Installable = Installable> {
  /** In a cycle, each is bound to wait for the next. */
  readonly cycles: readonly (readonly One[])[];
  readonly phases: readonly Phase<One>[] = [];
  private readonly graph = new Graph<One>();
  private readonly byKey: ReadonlyMap<string | undefined, readonly One[]>;
  private readonly servers: ReadonlyMap<string, readonly { step: One }[]>;
  private readonly phaseOf = new Map<One, number>();
  private readonly uncertain: ReadonlySet<One>;

  constructor(
    private readonly steps: readonly One[],
    private readonly stages?: readonly string[],
  ) {
    this.byKey = groupBy(steps, ({ key }) => key);
    const served = steps.flatMap((step) =>
      step.serves.flatMap(({ group, kinds = ["*"] }) => kinds.map((kind) => ({ step, api: `${group}/${kind}` }))),
    );
    this.servers = groupBy(served, ({ api }) => api);
    this.addBinding();
    this.cycles = this.graph.sort(steps).cycles;
    this.uncertain = this.graph.allAfter(steps.filter(({ awaitsUnknown }) => awaitsUnknown));
    if (stages === undefined) return;

    const early = this.graph.allBefore(steps.filter(({ section }) => section === "releases"));
    this.addCrdsFirst();
    this.addNamespacesFirst(early);
    this.addNamespaceMakersFirst();
    this.addClassesFirst();
    const phases = this.divide(stages, early);
    phases.forEach((phase, index) => phase.steps.forEach((step) => this.phaseOf.set(step, index)));
    const sorted = groupBy(this.graph.sort(steps).sorted, (step) => this.phaseOf.get(step));
    this.phases = phases.map(({ name }, index) => ({ name, steps: sorted.get(index) ?? [] }));
  }

  /** What `dependsOn` means by a key. */
  named(key: string): One | undefined {
    return this.byKey.get(key)?.[0];
  }

  /** What something waits for besides the phases before its own. */
  awaitedBy(step: One): One[] {
    return [...this.graph.before(step)];
  }

  comesBefore(first: One, then: One): boolean {
    const phaseOf = (step: One): number => this.phaseOf.get(step) ?? -1;
    const its = phaseOf(first);
    if (its !== phaseOf(then)) return its < phaseOf(then);
    return first !== then && this.graph.allBefore([then], (step) => phaseOf(step) === its).has(first);
  }

  /** Whether it does, or is meant to, or synth cannot tell. */
  mayComeBefore(first: One, then: One): boolean {
    if (this.graph.before(then).has(first) || this.comesBefore(first, then)) return true;
    return this.uncertain.has(then) && !this.comesBefore(then, first);
  }

  /** What is known to install the CRD of a kind. */
  serversOf({ group, kind }: Pick<NeededApi, "group" | "kind">): One[] {
    return [kind, "*"].flatMap((one) => this.servers.get(`${group}/${one}`) ?? []).map(({ step }) => step);
  }

  private addBinding(): void {
    const named = (keys: readonly string[]): One[] => keys.flatMap((key) => this.named(key) ?? []);
    for (const step of this.steps) {
      const required = named(step.requires).filter(({ section }) => section === step.section);
      const servers = step.needs
        .flatMap((need) => (need.isOptional ? [] : this.serversOf(need)))
        .filter(({ serves }) => serves.some(({ isBinding }) => isBinding));
      const implied = this.stages ? [...required, ...servers].filter((one) => one !== step) : [];
      for (const first of [...named(step.dependsOn), ...implied]) this.graph.add(first, step);
    }
  }

  private addCrdsFirst(): void {
    const pairs = this.steps.flatMap((then) =>
      then.needs.flatMap((need) => {
        const servers = this.serversOf(need).filter((first) => mayAwait(then, first));
        // A release's chart may have been told to leave its CRDs to something else.
        const sure = servers.filter(({ section }) => section !== "releases");
        return (sure.length > 0 ? sure : servers).map((first) => ({ first, then }));
      }),
    );
    for (const [first, group] of groupBy(pairs, (pair) => pair.first)) {
      this.graph.addUnlessCircular(
        first,
        group.map(({ then }) => then),
      );
    }
  }

  /** A group that holds a Namespace comes before the releases and manifests that go in it. */
  private addNamespacesFirst(early: ReadonlySet<One>): void {
    const holders = this.steps.filter(({ objects }) => objects.some(isNamespace));
    if (holders.length === 0) return;
    const uses = this.steps
      .filter(({ section }) => section === "releases" || section === "manifests")
      .flatMap((step) =>
        [step.namespace, ...step.objects.map(({ metadata }) => metadata.namespace)].map((name) => ({ name, step })),
      );
    const users = groupBy(uses, ({ name }) => name);
    for (const group of holders) {
      const held = group.objects.filter(isNamespace).map(({ metadata }) => metadata.name);
      // A group that adopts its Namespace works after the releases too, and its other objects may need their CRDs.
      const staysLate = group.adopt && held.length < group.objects.length;
      const inside = held.flatMap((name) => (name === group.namespace ? [] : (users.get(name) ?? [])));
      this.graph.addUnlessCircular(
        group,
        inside.map(({ step }) => step).filter((step) => !staysLate || !early.has(step)),
      );
    }
  }

  /** Groups run side by side, so one whose objects go into another's own namespace waits for that one. */
  private addNamespaceMakersFirst(): void {
    const groups = this.steps.filter(({ section }) => section === "manifests");
    const held = new Set(
      groups.flatMap(({ objects }) => objects.filter(isNamespace).map(({ metadata }) => metadata.name)),
    );
    const makers = groupBy(
      this.steps.filter(({ createsNamespace }) => createsNamespace),
      ({ namespace }) => namespace,
    );
    for (const group of groups) {
      for (const name of new Set(group.objects.map(({ metadata }) => metadata.namespace))) {
        if (name === undefined || name === group.namespace || held.has(name) || SYSTEM_NAMESPACES.includes(name))
          continue;
        const all = makers.get(name);
        if (all?.every(({ section }) => section === "manifests")) this.graph.addUnlessCircular(all[0], [group]);
      }
    }
  }

  /**
   * A group that holds a StorageClass, a PriorityClass or a RuntimeClass comes before what may use it. One that holds more
   * stays, since its other objects may need a release's CRDs, namespaces or pods.
   */
  private addClassesFirst(): void {
    const isClass = (object: KubernetesObject): boolean => CLASSES.includes(typeOf(object));
    const isServedEarly = ({ apiVersion, kind }: KubernetesObject): boolean =>
      isBuiltIn(apiVersion) ||
      (kind === "VolumeSnapshotClass" &&
        this.serversOf({ group: groupOf(apiVersion), kind }).some(
          ({ section, isDeferred }) => section === "addons" && !isDeferred,
        ));
    const isSelfContained = (object: KubernetesObject): boolean =>
      isServedEarly(object) && CLUSTER_SCOPED.has(typeOf(object)) && !/Webhook|APIService/.test(object.kind);
    const holders = this.steps.filter(({ objects }) => objects.some(isClass) && objects.every(isSelfContained));
    for (const group of holders) {
      const names = group.objects.filter(isClass).map(({ metadata }) => metadata.name);
      const hasStorage = group.objects.some((object) => typeOf(object) === STORAGE_CLASS);
      const mayUse = (step: One): boolean =>
        step.section === "releases" ||
        (step.stage !== undefined && mentions([step.objects, step.place().values], names, hasStorage));
      this.graph.addUnlessCircular(
        group,
        this.steps.filter((step) => !holders.includes(step) && mayUse(step)),
      );
    }
  }

  /**
   * A step runs in the first stage that waits for it. One that was pulled forward still waits for all of that stage
   * that does not wait for it, since it may need their CRDs. Manifests that a release names in `dependsOn` do not.
   */
  private divide(stages: readonly string[], early: ReadonlySet<One>): Phase<One>[] {
    const placed = new Set<One>();
    return stages.flatMap((stage) => {
      const own = this.steps.filter((step) => step.stage === stage);
      const members = this.graph.allBefore(own, (step) => !placed.has(step));
      for (const step of members) placed.add(step);

      const pulled = this.steps
        .filter((step) => members.has(step) && step.stage !== stage && !(stage === "releases" && early.has(step)))
        .sort((a, b) => stages.indexOf(b.stage ?? "") - stages.indexOf(a.stage ?? ""));
      const fromLast: Phase<One>[] = [];
      for (const step of pulled) {
        const after = this.graph.allAfter([step], (one) => members.has(one));
        if (after.size === 0) continue;
        for (const one of after) members.delete(one);
        after.delete(step);
        const { key = "" } = step;
        fromLast.push({ name: [stage, "after", key], steps: [...after] }, { name: [stage, key], steps: [step] });
      }
      return [{ name: [stage], steps: [...members] }, ...fromLast.reverse()].filter(({ steps }) => steps.length > 0);
    });
  }
}

/** Whether waiting for a CRD's server does any good, and no harm. */
function mayAwait(then: Installable, first: Installable): boolean {
  if (first.isDeferred) return then.isDeferred;
  // A release's pods may need the nodes that the other brings.
  return then.nodes === undefined || first.section !== "releases";
}

const CLASSES = [STORAGE_CLASS, PRIORITY_CLASS, RUNTIME_CLASS];

/** Whether values or objects name one of these classes, or with `hasStorage` ask for a volume of the default one. */
function mentions(value: unknown, names: readonly string[], hasStorage: boolean): boolean {
  if (!isMap(value) && !Array.isArray(value)) return hasStorage && value === "PersistentVolumeClaim";
  return Object.entries(value).some(
    ([key, item]) =>
      (/Class(Name)?$/.test(key) && names.some((name) => name === item)) ||
      (hasStorage && /^(volumeClaimTemplates?|persistence|persistentVolume)$/.test(key)) ||
      mentions(item, names, hasStorage),
  );
}
