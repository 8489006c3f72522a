import type { Command } from "commander";
import { count } from "../constructs/core";
import { githubAnnotation, printJson, printProblems, problemsAsJson, tally, stdout } from "./print";
import { command, formatOption, EXIT } from "./command";

interface Options {
  readonly format: "text" | "json" | "github";
  readonly strict?: boolean;
}

export function checkCommand(): Command {
  return command("check", "validate a fleet file, offline", [
    "keelson check fleet.yaml",
    "keelson check fleet.yaml --strict --format json",
  ])
    .argument("<file>", "the fleet file")
    .option("--strict", "fail on warnings too")
    .addOption(formatOption("text", "json", "github"))
    .action(check);
}

function check(file: string, { format, strict }: Options): void {
  const { checkBeforeSynth } = require("../stacks/synth") as typeof import("../stacks/synth");
  const { fleet, problems } = checkBeforeSynth(file);
  if (format === "json") printJson(problemsAsJson(problems));
  else if (format === "github") stdout.write(problems.map((problem) => `${githubAnnotation(problem)}\n`).join(""));
  else printProblems(problems, process.stdout);

  if (format !== "json")
    process.stderr.write(`${file}: ${fleet ? `${count(fleet.names.length, "cluster")}, ` : ""}${tally(problems)}\n`);
  if (fleet === undefined || (strict && problems.length > 0)) process.exitCode = EXIT.errors;
}
