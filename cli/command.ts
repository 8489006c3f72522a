// What the commands share: exit statuses, options and signals.
import { statSync } from "node:fs";
import { constants } from "node:os";
import { Command, Option, InvalidArgumentError, type Argument, type ParseOptionsResult } from "commander";
import { quote, STOP_SIGNALS } from "../constructs/core";
import type { PriceOptions } from "../operations/capacity";
import type { ChosenContext } from "../operations/live/connect";

export const EXIT = {
  fine: 0,
  errors: 1,
  usage: 2,
  /** A destructive change that was not acknowledged. */
  destructive: 3,
  /** As a shell reports Ctrl-C. */
  interrupted: 130,
} as const;

const DEFAULT_FLEET = "fleet.yaml";

/** A command whose first argument, if that is `file`, may be left out although others follow it. */
class FleetCommand extends Command {
  override addArgument(argument: Argument): this {
    const isFleet = this.registeredArguments.length === 0 && argument.name() === "file";
    return super.addArgument(isFleet ? argument.argOptional().default(DEFAULT_FLEET) : argument);
  }

  override parseOptions(args: string[]): ParseOptionsResult {
    const { operands, unknown } = super.parseOptions(args);
    const [first = ""] = operands;
    const isLeftOut =
      this.registeredArguments[0]?.name() === "file" &&
      operands.length < this.registeredArguments.length &&
      // No cluster's name has one of these.
      !/[./\\]/.test(first) &&
      !statSync(first, { throwIfNoEntry: false })?.isFile();
    return { operands: isLeftOut ? [DEFAULT_FLEET, ...operands] : operands, unknown };
  }
}

/** A command with the examples that its help ends in. Its file loads what the work needs only in the action. */
export function command(name: string, description: string, examples: readonly string[]): Command {
  return new FleetCommand(name)
    .enablePositionalOptions()
    .description(description)
    .addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

/** `--format`, whose first choice is its default. */
export function formatOption(...choices: [string, ...string[]]): Option {
  return new Option("--format <format>", "how to print the result").choices(choices).default(choices[0]);
}

/** `--out`, the folder of synthesized stacks. */
export function outOption(description: string): Option {
  return new Option("--out <dir>", description).default(process.env.CDKTF_OUTDIR ?? "cdktf.out");
}

/** Lets an option be given several times. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** `--only`, `--prices` and `--save-prices`, which `capacity` and `report` share. */
export function withPriceOptions(command: Command): Command {
  return command
    .option("--only <name>", "only this cluster; repeat it, or part names with commas", collect)
    .option("--prices <source>", '"aws" to read your regions\' prices and offerings with the AWS CLI, or a saved file')
    .option("--save-prices <file>", "with --prices: write them to a file, for runs without credentials");
}

export function priceOptions({ only, prices, savePrices }: PriceOptions, self: Command): PriceOptions {
  if (savePrices !== undefined && prices === undefined) self.error("error: --save-prices needs --prices aws");
  return { only: only?.flatMap((names) => names.split(",")), prices, savePrices };
}

export function kubeconfigOption(): Option {
  return new Option("--kubeconfig <file>", "the kubeconfig (default: the fleet file's, KUBECONFIG or ~/.kube/config)");
}

export function requestTimeoutOption(): Option {
  return new Option("--request-timeout <duration>", "how long to wait for each answer of the API server")
    .argParser(durationArgument)
    .default("30s");
}

export function printContext({ cluster, context, server }: ChosenContext): void {
  process.stderr.write(`Using the context ${quote(context)} (${server}) for ${cluster}.\n`);
}

export function numberArgument(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Write a whole number.");
}

export function durationArgument(value: string): string {
  if (/^(?=.*[1-9])(\d{1,2}h)?(\d{1,4}m)?(\d{1,5}s)?$/.test(value)) return value;
  throw new InvalidArgumentError('Write hours, minutes and seconds, such as "90s" or "15m".');
}

/** Turns Ctrl-C and the like into an `AbortSignal`, so that an operation can clean up before the process ends. */
export class Interruption {
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  /** What a shell reports for a program that the signal killed. */
  exitStatus?: number;

  /** With `once`, the same signal again ends the process at once. */
  listen(how: "on" | "once"): void {
    for (const name of STOP_SIGNALS) process[how](name, this.abort);
  }

  release(): void {
    for (const name of STOP_SIGNALS) process.off(name, this.abort);
  }

  private readonly abort = (name: NodeJS.Signals): void => {
    this.exitStatus ??= 128 + constants.signals[name];
    this.controller.abort();
  };
}
