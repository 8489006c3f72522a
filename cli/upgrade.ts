import type { Command } from "commander";
import { printable } from "../constructs/core";
import type { UpgradeOptions, UpgradeStep } from "../operations/upgrade";
import { command, formatOption, EXIT, numberArgument } from "./command";
import { printJson, printProblems, problemsAsJson, stdout } from "./print";

interface Options extends UpgradeOptions {
  readonly wave?: number;
  readonly profile?: string;
  readonly format: "text" | "json";
}

export function upgradeCommand(): Command {
  return command("upgrade", "list the steps to a newer Kubernetes version, or make the next one's edit", [
    "keelson upgrade fleet.yaml shop --to 1.36",
    "keelson upgrade fleet.yaml --wave 1 --to 1.36 --write",
  ])
    .argument("<file>", "the fleet file")
    .argument("[name]", "the cluster")
    .option("--wave <number>", "all clusters of this wave, in place of one", numberArgument)
    .option("--profile <name>", "all clusters that extend this profile, in place of one")
    .requiredOption("--to <version>", "the Kubernetes version to reach")
    .option("--write", "make the first step's edits in the file; new pins are looked up with the AWS CLI")
    .option("--force", "write although something blocks the way")
    .addOption(formatOption("text", "json"))
    .action(run);
}

async function run(
  file: string,
  name: string | undefined,
  { format, wave, profile, ...options }: Options,
  self: Command,
): Promise<void> {
  if ((name === undefined) === ((wave ?? profile) === undefined))
    self.error("error: name one cluster, or give --wave or --profile");
  const { lookUpPins, upgrade } = require("../operations/upgrade") as typeof import("../operations/upgrade");
  const target = name ?? { wave, profile };
  const { pins, problems = [] } = options.write ? await lookUpPins(file, target, options) : {};
  const result = upgrade(file, target, { ...options, pins });
  const { steps, written, skipped = [] } = result;
  const blockers = [...result.blockers, ...problems];
  if (format === "json") printJson({ ...result, blockers: problemsAsJson(blockers).problems });
  else
    stdout.write(
      steps
        .flatMap((step, index) => linesOf(step, index, name === undefined))
        .map((line) => `${printable(line)}\n`)
        .join(""),
    );

  if (format === "text") printProblems(blockers);
  const isBlocked = blockers.length > 0 && (options.write ? !written : !options.force);
  if (isBlocked) process.exitCode = EXIT.errors;
  if (skipped.length > 0)
    process.stderr.write(`Left out, with no Kubernetes version in the file: ${skipped.join(", ")}.\n`);
  if (steps.length === 0) process.stderr.write(name ? `${name} is at ${options.to}.\n` : "No step is left.\n");
  else if (written) process.stderr.write("Step 1 is written. Deploy it, then run this again.\n");
  else
    process.stderr.write(
      isBlocked ? "Mend what blocks the way first. Nothing was written.\n" : "--write makes step 1.\n",
    );
}

function linesOf(
  { why, clusters, edits, rollsNodes, notes }: UpgradeStep,
  index: number,
  namesClusters: boolean,
): string[] {
  const shown = (value: unknown): string =>
    value === null ? "not set" : typeof value === "object" ? JSON.stringify(value) : String(value);
  return [
    `${index + 1}. ${namesClusters ? `${clusters.join(", ")}: ` : ""}${why}${rollsNodes ? " This replaces nodes." : ""}`,
    ...edits.map(({ path, before, after }) => `     ${path}: ${shown(before)} → ${shown(after)}`),
    ...notes.map((note) => `   ${note}`),
    "",
  ];
}
