import { isError, isMap, KeelsonError, refusal, under, type Problem } from "../../constructs/core";
import { lookupOf } from "../../constructs/recovery";
import { StateBackend, terraformLine, type Lock } from "./backend";
import { connectClouds, Finder, type FinderOptions } from "./finder";
import { ScratchPlan, type VariableOptions } from "./scratch-plan";
import { isCovered, readStacks, type Stack, type StackState } from "./state";
import { isPending, OrphanScan, type Repair } from "./orphans";

export interface RecoverOptions extends VariableOptions {
  /** The stacks to examine. By default, all. */
  readonly stacks?: readonly string[];
  /** Finds the repairs, and makes none. */
  readonly dryRun?: boolean;
  /** Takes a lock on a remote state for a killed run's, and removes it. No run may be alive. */
  readonly unlock?: boolean;
  /** When the killed run started. By default, the time on its lock. */
  readonly since?: Date;
  /** How long to wait for work that the cloud still does. @default "30m" */
  readonly timeout?: string;
  /** Stops the work once the running Terraform command has ended. The promise then rejects. */
  readonly signal?: AbortSignal;
  /** Called when the cloud is still working on an object. */
  readonly onWait?: (stack: string, address: string) => void;
  /** Called after each stack that had no error. */
  readonly onStack?: (result: RecoveredStack) => void;
}

export type StackRepair = (Repair | Unlock) & { readonly stack: string };

export interface RecoveredStack {
  readonly name: string;
  readonly repairs: readonly StackRepair[];
  /** Why the cloud was not asked. */
  readonly notExamined?: string;
}

export interface RecoverResult {
  /** Whether no problem is an error. */
  readonly ok: boolean;
  readonly repairs: readonly StackRepair[];
  readonly problems: readonly Problem[];
}

/** Records in each synthesized stack's state what a killed apply made, so that the next apply can go on. */
export async function recover(outdir: string, options: RecoverOptions = {}): Promise<RecoverResult> {
  const { stacks: names = [], timeout = "30m", onWait, onStack } = options;
  const repairs: StackRepair[] = [];
  const problems: Problem[] = [];
  const unapplied = new Set<string>();
  for (const stack of readStacks(outdir, names)) {
    const { name } = stack;
    const isEarly = stack.dependencies.some((one) => unapplied.has(one));
    unapplied.add(name);
    try {
      const result = await recoverStack(stack, {
        ...options,
        timeout,
        isEarly,
        onWait: (address) => onWait?.(name, address),
      });
      const made = result.repairs.map((repair) => ({ stack: name, ...repair }));
      repairs.push(...made);
      problems.push(...under([name], result.warnings ?? []));
      if (result.isApplied) unapplied.delete(name);
      onStack?.({ name, repairs: made, notExamined: result.excuse });
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      problems.push(...under([name], error.problems));
    }
  }
  return { ok: !problems.some(isError), repairs, problems };
}

interface RecoverySettings extends Omit<RecoverOptions, "onWait"> {
  readonly timeout: string;
  /** Whether a stack that comes before this one has yet to be applied. */
  readonly isEarly: boolean;
  readonly onWait: (address: string) => void;
}

type Unlock = { readonly action: "unlock"; readonly address: null; readonly id: string };

interface StackOutcome {
  readonly repairs: readonly (Repair | Unlock)[];
  /** Whether an apply is known to have nothing left to do. */
  readonly isApplied?: boolean;
  /** Why the cloud was not asked. */
  readonly excuse?: string;
  readonly warnings?: readonly Problem[];
}

/** These stop a look at a stack, and say nothing against deploying it. */
const HINDRANCES = ["recover/terraform-failed", "recover/look-up-failed", "recover/no-program"];

async function recoverStack(stack: Stack, settings: RecoverySettings): Promise<StackOutcome> {
  const { since, dryRun, isEarly } = settings;
  const backend = new StateBackend(stack, settings.signal);
  // Its credentials and variables are seldom on this machine.
  if (backend.kind === "cloud" && !since) return notExamined("in Terraform Cloud that takes --since");
  const isAskedFor = since !== undefined && !isEarly;

  let lock: Lock | undefined;
  let state: StackState;
  try {
    await backend.init();
    lock = await backend.lock();
    state = await backend.pull();
  } catch (error) {
    return excused(error, isAskedFor);
  }
  if (lock?.blocks && (backend.kind === "local" || !settings.unlock)) throw locked(lock, backend);

  const start = since ?? (lock?.isApply ? lock.created : undefined);
  const wasKilled = isAskedFor || lock?.isApply === true || state.hasTainted;
  let result: StackOutcome;
  if (!makesCloudObjects(stack)) result = { repairs: [] };
  else if (stack.owned.size === 0)
    result = notExamined("it lists no resource of Keelson's; if it has any, synthesize it again");
  // With no trace of a run, whatever has the same names is someone else's.
  else if (state.isEmpty && !wasKilled) result = notExamined("its state is empty, with no sign of a killed apply");
  else
    result = await scanForOrphans(stack, state, { ...settings, since: start }, lock).catch((error: unknown) =>
      excused(error, wasKilled),
    );

  if (result.repairs.length > 0 && !dryRun) await backend.push(state, lock);
  if (!lock?.blocks) return result;
  if (!dryRun) await backend.unlock(lock);
  return { ...result, repairs: [...result.repairs, { action: "unlock", address: null, id: lock.id }] };
}

/** The deploy that follows may have what a look at the stack lacks: a variable, a flag, or access that is yet to come. */
function excused(error: unknown, wasKilled: boolean): StackOutcome {
  const isHindered = error instanceof KeelsonError && error.problems.every(({ rule }) => HINDRANCES.includes(rule));
  if (!isHindered || wasKilled) throw error;
  const warnings = error.problems.map((problem) => ({ ...problem, severity: "warning" as const }));
  return { ...notExamined("see the warning"), warnings };
}

async function scanForOrphans(
  stack: Stack,
  state: StackState,
  settings: RecoverySettings,
  lock?: Lock,
): Promise<StackOutcome> {
  const scratchPlan = new ScratchPlan(stack, settings, settings.signal);
  const options: FinderOptions = { ...settings, answers: new Map() };
  const search = new OrphanScan(state, {
    plan: (...args) => scratchPlan.plan(...args),
    finderFor: ({ providers, refreshed }) => new Finder(connectClouds(providers, settings.signal), refreshed, options),
    isCovered: (change) => isCovered(stack, change),
    // The dead run's lock stays until the last repair.
    command: (verb, ...args) => terraformLine(stack.folder, [verb, ...(lock?.blocks ? ["-lock=false"] : []), ...args]),
  });
  try {
    const { changes } = await search.run();
    return { repairs: search.repairs, isApplied: !changes.some(isPending) };
  } finally {
    scratchPlan.remove();
  }
}

/** Helm's releases recover within the apply, so a stack with nothing else needs no plan. */
function makesCloudObjects({ json: { resource, module } }: Stack): boolean {
  return (
    module !== undefined || (isMap(resource) && Object.keys(resource).some((type) => lookupOf(type) !== undefined))
  );
}

function notExamined(excuse: string): StackOutcome {
  return { repairs: [], excuse };
}

function locked({ who, created }: Lock, { kind }: StateBackend): KeelsonError {
  return refusal(
    "recover/locked",
    `The state has been locked by ${who} since ${created.toJSON()}.`,
    kind === "local"
      ? "That run is alive. Wait for it."
      : "Wait for that run. If you know that it is dead, add --unlock.",
  );
}
