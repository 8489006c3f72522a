import { formatPath } from "../../constructs/core/path";
import { refusal, type KeelsonError } from "../../constructs/core/problem";
import { lookupOf } from "../../constructs/recovery";
import { mapFew, textAt, type Found } from "../../constructs/terraform/recovery";
import type { Finder } from "./finder";
import type { Change, Imports, Plan } from "./scratch-plan";
import type { State } from "./state";

export interface Repair {
  /** `import`, `import-tainted`, `untaint`, or one that only a certain type needs, such as `remove-default-pool`. */
  readonly action: string;
  readonly address: string;
  /** The cloud's name for the object. */
  readonly id: string;
}

interface Tools {
  plan(state: State, imports: Imports): Promise<Plan>;
  finderFor(plan: Plan): Finder;
  isCovered(change: Change): boolean;
}

/**
 * Brings a copy of a state in line with what a killed run did. Each object that is found makes more of the plan known,
 * so it plans again until nothing new turns up.
 */
export class Survey {
  readonly repairs: Repair[] = [];
  private readonly imports = new Map<string, Found & { readonly type: string }>();

  constructor(
    private readonly state: State,
    private readonly tools: Tools,
  ) {}

  /** Edits the state, and gives the plan that it then has. */
  async run(): Promise<Plan> {
    for (;;) {
      const plan = await this.tools.plan(this.state, new Map([...this.imports].map(([to, { id }]) => [to, id])));
      const finder = this.tools.finderFor(plan);
      const changes = plan.changes.filter((change) => change.deposed === undefined && this.tools.isCovered(change));
      const known = this.repairs.length;

      if (changes.some(isPending)) for (const change of changes) await this.finishRecorded(change, finder);
      const found = await mapFew(changes.filter(this.mayExist, this), async (change) => {
        const object = await finder.unrecorded(change);
        return object ? [{ change, object }] : [];
      });
      for (const { change, object } of found) this.import(change, object);
      for (const change of changes) this.finishSkippedStep(change, plan.changes);
      if (this.repairs.length > known || finder.hasWaited) continue;

      // Only now, because an object may prove to be ours by one that is found later.
      if (finder.inTheWay.size > 0) throw notOurs(finder.inTheWay);
      for (const change of changes.filter(({ address }) => this.imports.has(address))) {
        if (creates(change) && lookupOf(change.type)?.isUnique) throw misfit(change);
        this.state.copyFrom(plan.refreshed, change, {
          isTainted: this.imports.get(change.address)?.phase === "failed",
        });
      }
      return plan;
    }
  }

  /** Waits for an object that is in the state, and keeps it if only its making was cut short. */
  private async finishRecorded(change: Change, finder: Finder): Promise<void> {
    const lookup = lookupOf(change.type);
    const isAwaited = lookup?.isSlow && (isPending(change) || lookup.blocksOthers);
    const found = isAwaited ? await finder.recorded(change) : undefined;
    if (change.action_reason !== "replace_because_tainted") return;

    // Node groups are replaced new before old, and Terraform extends that to all that they stand on, where it clashes.
    const isNewFirst = change.change.actions[0] === "create";
    if (found?.phase === "failed" && isNewFirst && lookup?.isUnique) throw failed(change);
    if (lookup?.isSlow ? found?.phase !== "ready" : !isNewFirst) return;
    if (this.state.untaint(change.type, change.change.before?.id)) this.note("untaint", change);
  }

  /** A new object, or a replacement that comes before the old one goes. */
  private mayExist(change: Change): boolean {
    const isSeenTo = this.repairs.some(({ address }) => address === change.address);
    return change.change.actions[0] === "create" && change.action_reason !== "replace_because_tainted" && !isSeenTo;
  }

  private import(change: Change, object: Found): void {
    // A transform can make two resources look alike. The other gets its turn in the next round.
    if ([...this.imports.values()].some(({ type, id }) => type === change.type && id === object.id)) return;
    if (change.change.before) this.state.depose(change.type, change.change.before.id);
    else this.state.forget(change);
    this.imports.set(change.address, { ...object, type: change.type });
    const action = object.phase === "failed" ? "import-tainted" : "import";
    this.repairs.push({ action, address: change.address, id: object.id });
  }

  private finishSkippedStep(change: Change, all: readonly Change[]): void {
    const refreshed = change.change.before;
    const stored = refreshed && this.state.objects(change.type).find(({ id }) => id === refreshed.id);
    if (!stored) return;
    const action = lookupOf(change.type)?.finish?.({
      stored,
      refreshed,
      wasRepaired: this.repairs.some(({ address }) => address === change.address),
      planned: (type) => all.flatMap((one) => (one.type === type && one.change.after ? [one.change.after] : [])),
    });
    if (action !== undefined) this.note(action, change);
  }

  private note(action: Repair["action"], { address, change }: Change): void {
    this.repairs.push({ action, address, id: textAt(change.before, "id") ?? "" });
  }
}

export function isPending({ change }: Change): boolean {
  return change.actions[0] !== "no-op";
}

function creates({ change }: Change): boolean {
  return change.actions.includes("create");
}

function notOurs(objects: ReadonlyMap<string, string>): KeelsonError {
  const lines = [...objects].map(([address, id]) => `\n    ${address}: ${id}`).sort();
  return refusal(
    "recover/not-ours",
    `An apply would make these, which exist. Nothing shows that a run of this stack made them.${lines.join("")}`,
    "If one did, give its start with --since, or run terraform import. If not, choose another name, or delete them.",
  );
}

function misfit({ address, change }: Change): KeelsonError {
  const settings = change.replace_paths?.map(formatPath).join(", ") ?? "what it stands on";
  return refusal(
    "recover/made-otherwise",
    `${address} exists, but the next apply would replace it, because of ${settings}.`,
    "Recover with the settings that the killed run had, or delete the object.",
  );
}

function failed({ address }: Change): KeelsonError {
  return refusal(
    "recover/failed-object",
    `The cloud failed to make ${address}, and Terraform would make the new one while the old one has its name.`,
    `Mend the cause. Then run terraform apply -target='${address}' in the stack's folder, which deletes the old one first.`,
  );
}
