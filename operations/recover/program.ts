import { execFile } from "node:child_process";
import { constants } from "node:os";
import { stripVTControlCharacters } from "node:util";
import { refusal, type KeelsonError } from "../../constructs/core/problem";
import { maskText } from "../masking";

export interface Outcome {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

interface ProgramOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string;
}

let running = 0;
let exitStatus: number | undefined;

/**
 * Makes a signal end the process once its programs have ended, and through its `exit` handlers. Cut off from its pipes,
 * Terraform would die with the state locked.
 */
export function stopGentlyOnSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.once(signal, () => {
      exitStatus = 128 + constants.signals[signal];
      if (running === 0) process.exit(exitStatus);
    });
  }
}

/** Runs a program with no shell. `purpose` says what it is needed for, in case it is missing. */
export function runProgram(name: string, args: string[], purpose: string, options: ProgramOptions): Promise<Outcome> {
  const { cwd, env, input } = options;
  return new Promise((resolve, reject) => {
    const settings = { cwd, env: { ...process.env, ...env }, maxBuffer: Infinity };
    running++;
    const child = execFile(name, args, settings, (error, stdout, stderr) => {
      running--;
      if (exitStatus !== undefined) return running === 0 ? process.exit(exitStatus) : undefined;
      if (error?.code !== "ENOENT") return resolve({ ok: error === null, stdout, stderr });
      reject(refusal("recover/no-program", `${name} is needed to ${purpose}.`, "Install it, and put it on the PATH."));
    });
    // A program may exit without reading its input.
    child.stdin?.on("error", () => undefined).end(input);
  });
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
