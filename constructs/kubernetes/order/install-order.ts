import { groupBy } from "../../core/maps";
import { Graph } from "./graph";
import { isNamespace, STAGES, type NeededApi, type Order, type Stage, type Step } from "./steps";

/** Steps that may run side by side, except where one awaits another. All of them wait for the phases before. */
export interface Phase {
  /** Unique in its order: a stage, and the key of a step that divides that stage. */
  readonly name: readonly string[];
  /** Each after those that it awaits. */
  readonly steps: readonly Step[];
}

/**
 * One order for all that is installed on a cluster. `dependsOn` and an add-on's needs are binding. What else is known of
 * CRDs and namespaces counts wherever it makes no circle, and the stages decide the rest.
 */
export class InstallOrder implements Order {
  readonly circles: readonly (readonly Step[])[];
  readonly phases: readonly Phase[];
  private readonly graph = new Graph<Step>();
  private readonly byKey: ReadonlyMap<string, readonly Step[]>;
  private readonly servers: ReadonlyMap<string, readonly { step: Step }[]>;
  private readonly phaseOf = new Map<Step, number>();

  constructor(readonly steps: readonly Step[]) {
    this.byKey = groupBy(steps, ({ key }) => key);
    const served = steps.flatMap((step) =>
      step.serves.flatMap(({ group, kinds = ["*"] }) => kinds.map((kind) => ({ step, api: `${group}/${kind}` }))),
    );
    this.servers = groupBy(served, ({ api }) => api);

    this.addBinding();
    this.circles = this.graph.sort(steps).circles;
    const early = this.graph.allBefore(steps.filter(({ section }) => section === "releases"));
    this.addCrdsFirst();
    this.addNamespacesFirst(early);

    const phases = this.divide(early);
    phases.forEach((phase, index) => phase.steps.forEach((step) => this.phaseOf.set(step, index)));
    const sorted = groupBy(this.graph.sort(steps).sorted, (step) => this.phaseOf.get(step));
    this.phases = phases.map(({ name }, index) => ({ name, steps: sorted.get(index) ?? [] }));
  }

  named(key: string): Step | undefined {
    return this.byKey.get(key)?.[0];
  }

  /** What a step waits for besides the phases before its own. */
  awaitedBy(step: Step): Step[] {
    return [...this.graph.before(step)];
  }

  comesBefore(first: Step, then: Step): boolean {
    const [its, other] = [this.phaseOf.get(first) ?? 0, this.phaseOf.get(then) ?? 0];
    if (its !== other) return its < other;
    return first !== then && this.graph.allBefore([then], (step) => this.phaseOf.get(step) === its).has(first);
  }

  mayComeBefore(first: Step, then: Step): boolean {
    return (
      this.comesBefore(first, then) ||
      then.needs.some((need) => first.section === "addons" && this.serversOf(need).includes(first))
    );
  }

  serversOf({ group, kind }: Pick<NeededApi, "group" | "kind">): Step[] {
    return [kind, "*"].flatMap((one) => this.servers.get(`${group}/${one}`) ?? []).map(({ step }) => step);
  }

  private addBinding(): void {
    for (const step of this.steps) {
      const addons = [
        ...step.requires.flatMap((key) => this.named(key) ?? []),
        ...step.needs.flatMap((need) => (need.isOptional ? [] : this.serversOf(need))),
      ].filter((one) => one.section === "addons" && one !== step);
      for (const first of [...step.dependsOn.flatMap((key) => this.named(key) ?? []), ...addons]) {
        this.graph.add(first, step);
      }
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
  private addNamespacesFirst(early: ReadonlySet<Step>): void {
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

  /**
   * A step runs in the first stage that waits for it. One that was pulled forward still waits for all of that stage
   * that does not wait for it, since it may need their CRDs. Manifests that a release names in `dependsOn` do not.
   */
  private divide(early: ReadonlySet<Step>): Phase[] {
    const placed = new Set<Step>();
    return STAGES.flatMap((stage) => {
      const own = this.steps.filter((step) => step.stage === stage);
      const members = this.graph.allBefore(own, (step) => !placed.has(step));
      for (const step of members) placed.add(step);

      const pulled = this.steps
        .filter((step) => members.has(step) && step.stage !== stage && !(stage === "releases" && early.has(step)))
        .sort((a, b) => STAGES.indexOf(b.stage) - STAGES.indexOf(a.stage));
      const fromLast: Phase[] = [];
      for (const step of pulled) {
        const after = this.graph.allAfter([step], (one) => members.has(one));
        if (after.size === 0) continue;
        for (const one of after) members.delete(one);
        after.delete(step);
        fromLast.push(
          { name: [stage, "after", step.key], steps: [...after] },
          { name: [stage, step.key], steps: [step] },
        );
      }
      return [{ name: [stage], steps: [...members] }, ...fromLast.reverse()].filter(({ steps }) => steps.length > 0);
    });
  }
}

function isApplication(stage: Stage): boolean {
  return stage === "applications" || stage === "webhook-applications";
}

/** Whether waiting for a CRD's server does any good, and no harm. */
function mayAwait(then: Step, first: Step): boolean {
  // Argo CD installs in its own time.
  if (isApplication(first.stage)) return isApplication(then.stage);
  // A release's pods may need the nodes that Karpenter launches.
  return then.section !== "karpenter" || first.section !== "releases";
}
