import { stripVTControlCharacters } from "node:util";
import execa from "execa";
import { refusal, type KeelsonError } from "../../constructs/core/problem";
import { maskText } from "../../constructs/core/masking";

export interface Outcome {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export interface ProgramOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
  /** Stops the work before or after the program, never during it: a killed Terraform leaves the state locked. */
  readonly signal?: AbortSignal;
}

/** Runs a program with no shell. `purpose` says what it is needed for, in case it is missing. */
export async function runProgram(
  name: string,
  args: string[],
  purpose: string,
  options: ProgramOptions,
): Promise<Outcome> {
  const { signal, input = "", ...place } = options;
  signal?.throwIfAborted();
  const result = await execa(name, args, { ...place, input, reject: false, cleanup: false, maxBuffer: Infinity });
  signal?.throwIfAborted();
  if ("code" in result && result.code === "ENOENT") {
    throw refusal("recover/no-program", `${name} is needed to ${purpose}.`, "Install it, and put it on the PATH.");
  }
  return { ok: !result.failed, stdout: result.stdout, stderr: result.stderr };
}

/** Another program's complaint, as a problem of ours. */
export function complaint(rule: string, what: string, words: string, fix: string): KeelsonError {
  const lines = maskText(stripVTControlCharacters(words)).split(/\r?\n/);
  return refusal(rule, [`${what}:`, ...lines.filter((line) => line.trim())].join("\n    "), fix);
}

/** Terraform, or the program that cdktf has been told to use in its place. */
export function tryTerraform(args: string[], options: ProgramOptions): Promise<Outcome> {
  const name = process.env.TERRAFORM_BINARY_NAME || "terraform";
  return runProgram(name, args, "read the state", { ...options, env: { TF_INPUT: "0", ...options.env } });
}

export async function terraform(args: string[], options: ProgramOptions): Promise<string> {
  const outcome = await tryTerraform(args, options);
  if (outcome.ok) return outcome.stdout;
  throw terraformFailure(args[0] === "state" ? `state ${args[1]}` : `${args[0]}`, outcome);
}

export function terraformFailure(command: string, { stderr }: Outcome): KeelsonError {
  return complaint("recover/terraform-failed", `terraform ${command} failed`, stderr, "Mend that, and run this again.");
}
