import { isError, KeelsonError, under, type Problem } from "../../constructs/core/problem";
import { EXIT } from "../exit";
import { count, printJson, printProblems, problemsAsJson } from "../report";
import { stopGentlyOnSignals } from "../../operations/recover/program";
import { recoverStack, type RecoverySettings, type Result, type Step } from "../../operations/recover/stack-recovery";
import { readStacks, type Stack } from "../../operations/recover/stacks";

export interface RecoverOptions extends Omit<RecoverySettings, "isEarly" | "onWait"> {
  readonly out: string;
  readonly format: "text" | "json";
}

export async function runRecover(names: readonly string[], options: RecoverOptions): Promise<void> {
  const stacks = readStacks(options.out, names);
  stopGentlyOnSignals();

  const repairs: (Step & { stack: string })[] = [];
  const problems: Problem[] = [];
  const unapplied = new Set<string>();
  for (const stack of stacks) {
    const isEarly = stack.dependencies.some((name) => unapplied.has(name));
    const onWait = (address: string): void => say(stack, `waiting for the cloud to finish ${address}`);
    unapplied.add(stack.name);
    try {
      const result = await recoverStack(stack, { ...options, isEarly, onWait });
      repairs.push(...result.steps.map((step) => ({ stack: stack.name, ...step })));
      problems.push(...under([stack.name], result.warnings ?? []));
      if (result.isApplied) unapplied.delete(stack.name);
      report(stack, result, options);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      problems.push(...under([stack.name], error.problems));
    }
  }

  if (problems.some(isError)) process.exitCode = EXIT.errors;
  if (options.format === "json") printJson({ repairs, ...problemsAsJson(problems) });
  else printProblems(problems);
}

function report(stack: Stack, { steps, excuse }: Result, { format, dryRun }: RecoverOptions): void {
  for (const { action, address, id } of format === "text" ? steps : []) {
    process.stdout.write(`${[stack.name, action, address, id].filter(Boolean).join("  ")}\n`);
  }
  if (excuse) say(stack, `not examined: ${excuse}`);
  else if (steps.length === 0) say(stack, "nothing to repair");
  else say(stack, `${count(steps.length, "repair")} ${dryRun ? "needed, and none made" : "made"}`);
}

function say({ name }: Stack, text: string): void {
  process.stderr.write(`${name}: ${text}\n`);
}
