import { formatPath, refusal, type KeelsonError } from "../../constructs/core";
import { lookupOf } from "../../constructs/recovery";
import { mapFew, attributeText, type Found } from "../../constructs/terraform/recovery";
import type { Finder } from "./finder";
import type { Imports, Plan, PlannedChange } from "./scratch-plan";
import type { StackState } from "./state";

export interface Repair {
  /** `import`, `import-tainted`, `untaint`, or one that only a certain type needs, such as `remove-default-pool`. */
  readonly action: string;
  readonly address: string;
  /** The cloud's name for the object. */
  readonly id: string;
}

interface Tools {
  plan(state: StackState, imports: Imports): Promise<Plan>;
  finderFor(plan: Plan): Finder;
  isCovered(change: PlannedChange): boolean;
  /** A Terraform command on this stack, as a line for the user. */
  command(verb: string, ...args: string[]): string;
}

/** A provider records these attributes only when it reads an object back, which is the last step of creating it. */
const READ_BACK = ["arn", "self_link", "status", "state", "network_interface_id", "instance_group_urls.0"];

/**
 * Brings a copy of a state in line with what a killed run did. Each object that is found makes more of the plan known,
 * so it plans again until nothing new turns up.
 */
export class OrphanScan {
  readonly repairs: Repair[] = [];
  private readonly imports = new Map<string, Found & { readonly type: string }>();

  constructor(
    private readonly state: StackState,
    private readonly tools: Tools,
  ) {}

  /** Edits the state, and gives the plan that it then has. */
  async run(): Promise<Plan> {
    for (;;) {
      const plan = await this.tools.plan(this.state, new Map([...this.imports].map(([to, { id }]) => [to, id])));
      const finder = this.tools.finderFor(plan);
      const changes = plan.changes.filter((change) => change.deposed === undefined && this.tools.isCovered(change));
      const known = this.repairs.length;
      // Tainted objects that stay tainted, and that an apply cannot replace.
      const stuck: PlannedChange[] = [];

      if (changes.some(isPending)) for (const change of changes) await this.finishRecorded(change, finder, stuck);
      const found = await mapFew(changes.filter(this.mayExist, this), async (change) => {
        const object = await finder.unrecorded(change);
        return object ? [{ change, object }] : [];
      });
      for (const { change, object } of found) this.import(change, object);
      for (const change of changes) this.finishSkippedStep(change, plan.changes);
      if (this.repairs.length > known || finder.hasWaited) continue;

      // Only now, because an object may prove to be ours by one that is found later.
      if (finder.inTheWay.size > 0) throw notOurs(finder.inTheWay, this.tools);
      if (stuck[0]) throw tainted(stuck[0], this.tools);
      for (const change of changes.filter(({ address }) => this.imports.has(address))) {
        if (creates(change) && lookupOf(change.type)?.isUnique) throw misfit(change);
        this.state.copyFrom(plan.refreshed, change, {
          isTainted: this.imports.get(change.address)?.phase === "failed",
        });
      }
      return plan;
    }
  }

  /** Waits for an object that is in the state, and untaints it if its creation was only interrupted. Any other taint stays. */
  private async finishRecorded(change: PlannedChange, finder: Finder, stuck: PlannedChange[]): Promise<void> {
    const lookup = lookupOf(change.type);
    const isAwaited = lookup?.isSlow && (isPending(change) || lookup.blocksOthers);
    const found = isAwaited ? await finder.recorded(change) : undefined;
    if (change.action_reason !== "replace_because_tainted") return;

    // Node groups are replaced new before old, and Terraform extends that to all that they stand on, where it clashes.
    const isNewFirst = change.change.actions[0] === "create";
    const clashes = isNewFirst && lookup?.isUnique === true;
    if (found?.phase === "failed" && clashes) throw failed(change, this.tools);
    if (lookup?.isSlow ? found?.phase !== "ready" : !isNewFirst) return;

    const refreshed = change.change.before;
    const stored = this.state.objects(change.type).find(({ id }) => id === refreshed?.id);
    const signs = READ_BACK.filter((path) => attributeText(refreshed, path));
    // Some types, such as a route table association, have no such attribute. They count as interrupted if another
    // object was.
    const wasCutShort =
      signs.length > 0
        ? signs.some((path) => !attributeText(stored, path))
        : this.repairs.some(({ action }) => action === "untaint");
    if (wasCutShort && this.state.untaint(change.type, refreshed?.id)) this.note("untaint", change);
    else if (clashes || refreshed?.deletion_protection === true) stuck.push(change);
  }

  /** A new object, or a replacement that comes before the old one goes. */
  private mayExist(change: PlannedChange): boolean {
    const isSeenTo = this.repairs.some(({ address }) => address === change.address);
    return change.change.actions[0] === "create" && change.action_reason !== "replace_because_tainted" && !isSeenTo;
  }

  private import(change: PlannedChange, object: Found): void {
    // A transform can make two resources look alike. The other gets its turn in the next round.
    if ([...this.imports.values()].some(({ type, id }) => type === change.type && id === object.id)) return;
    if (change.change.before) this.state.depose(change.type, change.change.before.id);
    else this.state.forget(change);
    this.imports.set(change.address, { ...object, type: change.type });
    const action = object.phase === "failed" ? "import-tainted" : "import";
    this.repairs.push({ action, address: change.address, id: object.id });
  }

  private finishSkippedStep(change: PlannedChange, all: readonly PlannedChange[]): void {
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

  private note(action: Repair["action"], { address, change }: PlannedChange): void {
    this.repairs.push({ action, address, id: attributeText(change.before, "id") ?? "" });
  }
}

export function isPending({ change }: PlannedChange): boolean {
  return change.actions[0] !== "no-op";
}

function creates({ change }: PlannedChange): boolean {
  return change.actions.includes("create");
}

function notOurs(objects: ReadonlyMap<string, string>, { command }: Tools): KeelsonError {
  const sorted = [...objects].sort();
  const lines = (line: (address: string, id: string) => string): string =>
    sorted.map(([address, id]) => `\n    ${line(address, id)}`).join("");
  return refusal(
    "recover/not-ours",
    `An apply would make these, which exist. Nothing shows that a run of this stack made them.${lines((address, id) => `${address}: ${id}`)}`,
    `If they are someone else's, choose another name. If they are this stack's, import them and run this again:${lines((address, id) => command("import", address, id))}`,
  );
}

function tainted({ address }: PlannedChange, { command }: Tools): KeelsonError {
  return refusal(
    "recover/tainted",
    `${address} is tainted, and nothing shows that its creation was interrupted. A plain apply cannot replace it.`,
    `To keep it, run:\n    ${command("untaint", address)}\n  To replace it, which needs its deletion protection off, run:\n    ${command("apply", `-target=${address}`)}`,
  );
}

function misfit({ address, change }: PlannedChange): KeelsonError {
  const settings = change.replace_paths?.map(formatPath).join(", ") ?? "what it stands on";
  return refusal(
    "recover/made-otherwise",
    `${address} exists, but the next apply would replace it, because of ${settings}.`,
    "Recover with the settings that the killed run had, or delete the object.",
  );
}

function failed({ address }: PlannedChange, { command }: Tools): KeelsonError {
  return refusal(
    "recover/failed-object",
    `The cloud failed to make ${address}, and Terraform would make the new one while the old one has its name.`,
    `Mend the cause. Then run this, which deletes the old one first:\n    ${command("apply", `-target=${address}`)}`,
  );
}
