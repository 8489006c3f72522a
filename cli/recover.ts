import { InvalidArgumentError, type Command } from "commander";
import { count } from "../constructs/core";
import type { RecoveredStack, RecoverOptions } from "../operations/recover";
import { collect, command, formatOption, outOption, EXIT, durationArgument, Interruption } from "./command";
import { printJson, printProblems, problemsAsJson, stdout } from "./print";

interface Options extends RecoverOptions {
  readonly out: string;
  readonly format: "text" | "json";
}

export function recoverCommand(): Command {
  return command("recover", "put what a killed apply made into the state, so that the next one can go on", [
    "keelson recover && cdktf deploy '*'",
    "keelson recover shop-infra --dry-run",
    "keelson recover --unlock",
  ])
    .argument("[stacks...]", "the synthesized stacks (default: all)")
    .addOption(outOption("the folder that synth wrote"))
    .option("--dry-run", "say what would be done, and change nothing")
    .option("--unlock", "take a lock on a remote state for a killed run's, and remove it; no run may be alive")
    .option("--since <time>", "when the killed run started (default: the time on its lock)", timeArgument)
    .option("--timeout <duration>", "how long to wait for work that the cloud still does", durationArgument, "30m")
    .option("--var <name=value>", "a Terraform variable; repeat it for more", variableArgument)
    .option("--var-file <file>", "a file of Terraform variables; repeat it for more", collect)
    .addOption(formatOption("text", "json"))
    .action(run);
}

async function run(stacks: string[], options: Options): Promise<void> {
  const { recover } = require("../operations/recover") as typeof import("../operations/recover");
  const interruption = new Interruption();
  interruption.listen("once");
  try {
    const { ok, repairs, problems } = await recover(options.out, {
      ...options,
      stacks,
      signal: interruption.signal,
      onWait: (stack, address) => say(stack, `waiting for the cloud to finish ${address}`),
      onStack: (stack) => printStack(stack, options),
    });
    if (!ok) process.exitCode = EXIT.errors;
    if (options.format === "json") printJson({ repairs, ...problemsAsJson(problems) });
    else printProblems(problems);
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    process.exitCode = interruption.exitStatus;
  } finally {
    interruption.release();
  }
}

function printStack({ name, repairs, notExamined }: RecoveredStack, { format, dryRun }: Options): void {
  for (const { action, address, id } of format === "text" ? repairs : []) {
    stdout.write(`${[name, action, address, id].filter(Boolean).join("  ")}\n`);
  }
  if (notExamined) say(name, `not examined: ${notExamined}`);
  else if (repairs.length === 0) say(name, "nothing to repair");
  else say(name, `${count(repairs.length, "repair")} ${dryRun ? "needed, and none made" : "made"}`);
}

function say(stack: string, text: string): void {
  process.stderr.write(`${stack}: ${text}\n`);
}

function timeArgument(value: string): Date {
  const time = new Date(value);
  if (/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(value) && !Number.isNaN(time.getTime())) return time;
  throw new InvalidArgumentError('Write a date, a time and a zone, such as "2026-03-01T14:30Z".');
}

function variableArgument(value: string, earlier?: string[]): string[] {
  if (/^[\w-]+=/.test(value)) return collect(value, earlier);
  throw new InvalidArgumentError("Write NAME=VALUE.");
}
