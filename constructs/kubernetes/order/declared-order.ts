// The order among constructs, which is only what their `dependsOn` says.
import { Graph } from "./graph";
import type { NeededApi, Order, Step } from "./steps";

export interface DeclaredStep {
  readonly step: Step;
  /** The keys of the steps that it waits for. */
  readonly awaits: readonly string[];
  /** Whether it waits for something else too, which may wait for anything. */
  readonly awaitsUnknown: boolean;
}

export class DeclaredOrder implements Order {
  readonly steps: readonly Step[];
  /** A construct can wait only for one that was made before it. */
  readonly circles = [];
  private readonly graph = new Graph<Step>();
  private readonly byKey: ReadonlyMap<string, Step>;
  private readonly uncertain: ReadonlySet<Step>;

  constructor(declared: readonly DeclaredStep[]) {
    this.steps = declared.map(({ step }) => step);
    this.byKey = new Map(this.steps.map((step) => [step.key, step]));
    for (const { step, awaits } of declared) {
      for (const first of awaits.flatMap((key) => this.named(key) ?? [])) this.graph.add(first, step);
    }
    this.uncertain = this.graph.allAfter(declared.filter((one) => one.awaitsUnknown).map(({ step }) => step));
  }

  named(key: string): Step | undefined {
    return this.byKey.get(key);
  }

  comesBefore(first: Step, then: Step): boolean {
    return first !== then && this.graph.allBefore([then]).has(first);
  }

  mayComeBefore(first: Step, then: Step): boolean {
    return this.comesBefore(first, then) || (this.uncertain.has(then) && !this.comesBefore(then, first));
  }

  serversOf({ group, kind }: Pick<NeededApi, "group" | "kind">): Step[] {
    return this.steps.filter(({ serves }) =>
      serves.some((api) => api.group === group && (api.kinds?.includes(kind) ?? true)),
    );
  }
}
