import { isMap } from "../../constructs/core/maps";
import { KeelsonError, refusal, type Problem } from "../../constructs/core/problem";
import { lookupOf } from "../../constructs/recovery";
import { StateBackend, type Lock } from "./backend";
import { connectClouds } from "./clouds";
import { Finder, type FinderOptions } from "./finder";
import { ScratchPlan, type Variables } from "./scratch-plan";
import { isCovered, type Stack } from "./stacks";
import type { State } from "./state";
import { terraformLine } from "./terraform";
import { isPending, Survey, type Repair } from "./survey";

export interface RecoverySettings extends Variables {
  readonly dryRun?: boolean;
  readonly unlock?: boolean;
  readonly since?: Date;
  readonly timeout: string;
  /** Whether a stack that comes before this one has yet to be applied. */
  readonly isEarly: boolean;
  readonly signal?: AbortSignal;
  readonly onWait: (address: string) => void;
}

export type Step = Repair | { readonly action: "unlock"; readonly address: null; readonly id: string };

export interface Result {
  readonly steps: readonly Step[];
  /** Whether an apply is known to have nothing left to do. */
  readonly isApplied?: boolean;
  /** Why the cloud was not asked. */
  readonly excuse?: string;
  readonly warnings?: readonly Problem[];
}

/** These stop a look at a stack, and say nothing against deploying it. */
const HINDRANCES = ["recover/terraform-failed", "recover/look-up-failed", "recover/no-program"];

export async function recoverStack(stack: Stack, settings: RecoverySettings): Promise<Result> {
  const { since, dryRun, isEarly } = settings;
  const backend = new StateBackend(stack, settings.signal);
  // Its credentials and variables are seldom on this machine.
  if (backend.kind === "cloud" && !since) return notExamined("in Terraform Cloud that takes --since");
  const isAskedFor = since !== undefined && !isEarly;

  let lock: Lock | undefined;
  let state: State;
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
  let result: Result;
  if (!makesCloudObjects(stack)) result = { steps: [] };
  else if (stack.owned.size === 0)
    result = notExamined("it lists no resource of Keelson's; if it has any, synthesize it again");
  // With no trace of a run, whatever has the same names is someone else's.
  else if (state.isEmpty && !wasKilled) result = notExamined("its state is empty, with no sign of a killed apply");
  else
    result = await survey(stack, state, { ...settings, since: start }, lock).catch((error: unknown) =>
      excused(error, wasKilled),
    );

  if (result.steps.length > 0 && !dryRun) await backend.push(state, lock);
  if (!lock?.blocks) return result;
  if (!dryRun) await backend.unlock(lock);
  return { ...result, steps: [...result.steps, { action: "unlock", address: null, id: lock.id }] };
}

/** The deploy that follows may have what a look at the stack lacks: a variable, a flag, or access that is yet to come. */
function excused(error: unknown, wasKilled: boolean): Result {
  const isHindered = error instanceof KeelsonError && error.problems.every(({ rule }) => HINDRANCES.includes(rule));
  if (!isHindered || wasKilled) throw error;
  const warnings = error.problems.map((problem) => ({ ...problem, severity: "warning" as const }));
  return { ...notExamined("see the warning"), warnings };
}

async function survey(stack: Stack, state: State, settings: RecoverySettings, lock?: Lock): Promise<Result> {
  const scratchPlan = new ScratchPlan(stack, settings, settings.signal);
  const options: FinderOptions = { ...settings, answers: new Map() };
  const search = new Survey(state, {
    plan: (...args) => scratchPlan.plan(...args),
    finderFor: ({ providers, refreshed }) => new Finder(connectClouds(providers, settings.signal), refreshed, options),
    isCovered: (change) => isCovered(stack, change),
    // The dead run's lock stays until the last repair.
    command: (verb, ...args) => terraformLine(stack.folder, [verb, ...(lock?.blocks ? ["-lock=false"] : []), ...args]),
  });
  try {
    const { changes } = await search.run();
    return { steps: search.repairs, isApplied: !changes.some(isPending) };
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

function notExamined(excuse: string): Result {
  return { steps: [], excuse };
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
