import { formatProblem, KeelsonError, refusal, type Problem } from "../constructs/core/problem";
import { departedStacks } from "./output/departed";
import type { CheckOptions } from "./fleet/check";
import type { FleetInput } from "./fleet/input";
import { loadFleet } from "./fleet/load";

export interface SynthOptions extends CheckOptions {
  /** Where to write. Defaults to the folder that `cdktf` asks for, or `cdktf.out`. */
  readonly outdir?: string;
  /** Whether warnings stop the synth, as errors do. @default false */
  readonly strict?: boolean;
  /** Called after each cluster. */
  readonly onProgress?: (done: number, total: number) => void;
}

export interface SynthResult {
  /** Whether the stacks were written. When not, earlier output is untouched. */
  readonly ok: boolean;
  readonly stacks: readonly string[];
  readonly problems: readonly Problem[];
}

/** Checks a fleet file or typed fleet, and writes its stacks. */
export function synthFleet(input: string | FleetInput, options: SynthOptions = {}): SynthResult {
  const { outdir = process.env.CDKTF_OUTDIR ?? "cdktf.out", strict = false } = options;
  const { fleet, problems: found } = loadFleet(input, options);
  if (fleet === undefined || (strict && found.length > 0)) return { ok: false, stacks: [], problems: found };

  const file = typeof input === "string" ? input : undefined;
  const problems = [...found, ...departedStacks(fleet, outdir).map((problem) => ({ ...problem, file }))];
  try {
    // Loaded only now, so that a mistake is refused before cdktf starts.
    const { writeFleet } = require("./output/write.construct") as typeof import("./output/write.construct");
    return { ok: true, stacks: writeFleet(fleet, outdir, options.onProgress), problems };
  } catch (error) {
    return { ok: false, stacks: [], problems: [...problems, ...problemsOf(error, outdir)] };
  }
}

function problemsOf(error: unknown, outdir: string): readonly Problem[] {
  if (error instanceof KeelsonError) return error.problems;
  const [, invalid] =
    /^Validation failed[^\n]*\n\s*([^]*?)(\n\s*\nIf you wish[^]*)?$/.exec((error as Error).message) ?? [];
  if (invalid !== undefined) return refusal("keelson/invalid-stack", invalid.trim(), "Nothing was written.").problems;
  const [, binding] = /^Cannot find module '(@cdktf\/provider-\w+)/.exec((error as Error).message) ?? [];
  if (binding !== undefined) {
    return refusal(
      "keelson/missing-binding",
      `This fleet needs ${binding}, which is not installed.`,
      `Run "npm install ${binding}".`,
    ).problems;
  }
  if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
  const message = `The output cannot be written: ${(error as Error).message}`;
  return [
    {
      rule: "file/unwritable",
      severity: "error",
      file: outdir,
      path: [],
      message,
      fix: "Choose a folder that you can write to.",
    },
  ];
}

/** The whole of a `main.ts`: synthesizes the file that `KEELSON_FLEET` names, or else the given fleet, and prints its problems. */
export function runFleet(fleet: string | FleetInput = "fleet.yaml"): void {
  const { ok, problems } = synthFleet(process.env.KEELSON_FLEET || fleet);
  for (const problem of problems) process.stderr.write(`${formatProblem(problem)}\n\n`);
  if (!ok) process.exitCode = 1;
}
