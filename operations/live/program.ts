import { stripVTControlCharacters } from "node:util";
import execa from "execa";
import { refusal, type KeelsonError } from "../../constructs/core/problem";
import { maskText } from "../../constructs/core/masking";

export interface Outcome {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** What a program is needed for, in case it is missing or fails. */
export interface Purpose {
  /** The start of the problems' rule names. */
  readonly area: string;
  readonly to: string;
}

export interface ProgramOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** Stops the work before or after the program, never during it: a killed Terraform leaves the state locked. */
  readonly signal?: AbortSignal;
}

/** Runs a program with no shell. */
export async function runProgram(
  name: string,
  args: string[],
  purpose: Purpose,
  options: ProgramOptions,
): Promise<Outcome> {
  const { signal, input = "", ...place } = options;
  signal?.throwIfAborted();
  const result = await execa(name, args, { ...place, input, reject: false, cleanup: false, maxBuffer: Infinity });
  signal?.throwIfAborted();
  if ("code" in result && result.code === "ENOENT") {
    throw refusal(
      `${purpose.area}/no-program`,
      `${name} is needed to ${purpose.to}.`,
      "Install it, and put it on the PATH.",
    );
  }
  return { ok: !result.failed, stdout: result.stdout, stderr: result.stderr };
}

/** Another program's complaint, as a problem of ours. */
export function complaint(rule: string, what: string, words: string, fix: string): KeelsonError {
  const lines = maskText(stripVTControlCharacters(words)).split(/\r?\n/);
  return refusal(rule, [`${what}:`, ...lines.filter((line) => line.trim())].join("\n    "), fix);
}
