import { InvalidArgumentError, type Command } from "commander";
import { collect, command, formatOption, outOption } from "../command";
import { durationArgument } from "../live-options";
import type { RecoverOptions } from "./run";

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
    .action((stacks: string[], options: RecoverOptions) =>
      (require("./run") as typeof import("./run")).runRecover(stacks, options),
    );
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
