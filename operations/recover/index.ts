import { isError, KeelsonError, under, type Problem } from "../../constructs/core/problem";
import type { Variables } from "./scratch-plan";
import { recoverStack, type Step } from "./stack-recovery";
import { readStacks } from "./stacks";

export interface RecoverOptions extends Variables {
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

export type StackRepair = Step & { readonly stack: string };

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
      const made = result.steps.map((step) => ({ stack: name, ...step }));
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
