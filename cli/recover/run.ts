import { constants } from "node:os";
import { isMap } from "../../constructs/core/maps";
import { KeelsonError, refusal, under, type Problem } from "../../constructs/core/problem";
import { EXIT } from "../exit";
import { count, printJson, printProblems, problemsAsJson } from "../report";
import { StateBackend, type Lock } from "./backend";
import { connectClouds } from "./clouds";
import { Finder } from "./finder";
import { KINDS } from "./kinds";
import { Rehearsal, type Variables } from "./rehearsal";
import { isCovered, readStacks, type Stack } from "./stacks";
import { State } from "./state";
import { isPending, Survey, type Repair } from "./survey";

export interface RecoverOptions extends Variables {
  readonly out: string;
  readonly dryRun?: boolean;
  readonly unlock?: boolean;
  readonly since?: Date;
  readonly timeout: string;
  readonly format: "text" | "json";
}

type Step = Repair | { readonly action: "unlock"; readonly address: null; readonly id: string };

interface Result {
  readonly steps: readonly Step[];
  /** Whether an apply has nothing left to do. */
  readonly isApplied: boolean;
  /** Why the stack was not examined. */
  readonly excuse?: string;
}

export async function runRecover(names: readonly string[], options: RecoverOptions): Promise<void> {
  const stacks = readStacks(options.out, names);
  // Left to themselves, signals end the process without its `exit` handlers, which remove the copies of the state.
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }

  const repairs: (Step & { stack: string })[] = [];
  const problems: Problem[] = [];
  const unapplied = new Set<string>();
  for (const stack of stacks) {
    const awaited = stack.dependencies.find((name) => unapplied.has(name));
    try {
      const { steps, isApplied, excuse } = await recoverStack(stack, awaited, options);
      repairs.push(...steps.map((step) => ({ stack: stack.name, ...step })));
      if (!isApplied) unapplied.add(stack.name);
      if (excuse) say(stack, excuse);
      else if (options.format === "text") printSteps(stack, steps, options);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      problems.push(...under([stack.name], error.problems));
      unapplied.add(stack.name);
    }
  }

  if (problems.length > 0) process.exitCode = EXIT.errors;
  if (options.format === "json") printJson({ repairs, ...problemsAsJson(problems) });
  else printProblems(problems);
}

/** `awaited` is a stack that has to be applied before this one, and is not. */
async function recoverStack(stack: Stack, awaited: string | undefined, options: RecoverOptions): Promise<Result> {
  const backend = new StateBackend(stack);
  await backend.init();
  const lock = await backend.lock();
  if (lock?.blocks && !options.unlock) throw locked(lock);
  const since = options.since ?? lock?.created;
  const stored = await backend.pull();
  const state = stored ?? new State();

  // With no trace of a run, whatever has the same names is someone else's.
  const hasRun = since !== undefined || (stored !== undefined && !(awaited && stored.isEmpty));
  let result: Result = { steps: [], isApplied: hasRun };
  if (hasRun && makesCloudObjects(stack)) result = await survey(stack, state, awaited, { ...options, since });

  if (result.steps.length > 0 && !options.dryRun) await backend.push(state, lock);
  if (!lock?.blocks) return result;
  if (!options.dryRun) await backend.unlock(lock);
  return { ...result, steps: [...result.steps, { action: "unlock", address: null, id: lock.id }] };
}

async function survey(
  stack: Stack,
  state: State,
  awaited: string | undefined,
  options: RecoverOptions,
): Promise<Result> {
  const rehearsal = new Rehearsal(stack, options);
  const onWait = (address: string): void => say(stack, `waiting for the cloud to finish ${address}`);
  const search = new Survey(state, {
    plan: (...args) => rehearsal.plan(...args),
    finderFor: ({ providers, refreshed }) => new Finder(connectClouds(providers), refreshed, { ...options, onWait }),
    isCovered: (change) => isCovered(stack, change),
  });
  try {
    const { changes } = await search.run();
    return { steps: search.repairs, isApplied: !changes.some(isPending) };
  } catch (error) {
    const hasNoPlan = error instanceof KeelsonError && error.problems[0]?.rule === "recover/terraform-failed";
    // The other stack may be about to grant the access that this plan lacks, and must not be held up by it.
    if (!hasNoPlan || !awaited || options.since) throw error;
    return { steps: [], isApplied: false, excuse: `not examined, because it has no plan until ${awaited} is applied` };
  } finally {
    rehearsal.remove();
  }
}

/** Helm's releases recover within the apply, so a stack with nothing else needs no plan. */
function makesCloudObjects({ config: { resource, module } }: Stack): boolean {
  return module !== undefined || (isMap(resource) && Object.keys(resource).some((type) => KINDS.has(type)));
}

function locked({ who, created }: Lock): KeelsonError {
  return refusal(
    "recover/locked",
    `The state has been locked by ${who} since ${created.toJSON()}. Nothing tells a killed run from one that is alive.`,
    "Wait for that run. If it is dead, add --unlock.",
  );
}

function printSteps(stack: Stack, steps: readonly Step[], { dryRun }: RecoverOptions): void {
  for (const { action, address, id } of steps) {
    process.stdout.write(`${[stack.name, action, address, id].filter(Boolean).join("  ")}\n`);
  }
  if (steps.length === 0) say(stack, "nothing to repair");
  else say(stack, `${count(steps.length, "repair")} ${dryRun ? "needed, and none made" : "made"}`);
}

function say({ name }: Stack, text: string): void {
  process.stderr.write(`${name}: ${text}\n`);
}
