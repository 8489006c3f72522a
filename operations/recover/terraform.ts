import { relative } from "node:path";
import { shellWord } from "../../constructs/core/wording";
import type { KeelsonError } from "../../constructs/core/problem";
import { complaint, runProgram, type Outcome, type ProgramOptions } from "../live/program";

/** Terraform, or the program that cdktf has been told to use in its place. */
function program(): string {
  return process.env.TERRAFORM_BINARY_NAME || "terraform";
}

/** A command for the user to paste. */
export function terraformLine(folder: string, args: readonly string[]): string {
  return [program(), `-chdir=${relative(".", folder)}`, ...args].map(shellWord).join(" ");
}

export function tryTerraform(args: string[], options: ProgramOptions): Promise<Outcome> {
  return runProgram(
    program(),
    args,
    { area: "recover", to: "read the state" },
    { ...options, env: { TF_INPUT: "0", ...options.env } },
  );
}

export async function terraform(args: string[], options: ProgramOptions): Promise<string> {
  const outcome = await tryTerraform(args, options);
  if (outcome.ok) return outcome.stdout;
  throw terraformFailure(args[0] === "state" ? `state ${args[1]}` : `${args[0]}`, outcome);
}

export function terraformFailure(command: string, { stderr }: Outcome): KeelsonError {
  return complaint("recover/terraform-failed", `terraform ${command} failed`, stderr, "Mend that, and run this again.");
}
