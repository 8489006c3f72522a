import { join } from "node:path";
import type { Command } from "commander";
import { count, groupBy, isError, printable, some } from "../constructs/core";
import type { MigrateOptions, MigrateResult } from "../operations/migrate";
import { collect, command, formatOption, EXIT } from "./command";
import { printJson, printProblems, problemsAsJson, stdout } from "./print";

export function migrateCommand(): Command {
  return command("migrate", "write a fleet file that takes over the clusters of Terraform states", [
    "keelson migrate terraform.tfstate --out migration",
    "keelson migrate network.tfstate cluster.tfstate --out migration",
    "terraform state pull | keelson migrate - --out migration",
  ])
    .argument("<state...>", 'a state file, or the output of "terraform show -json"; "-" is standard input')
    .requiredOption("--out <dir>", "where to write fleet.yaml, its .tf files, removed.tf and report.md")
    .option(
      "--editable <module>",
      "a module call whose source you can edit, so that it need not go whole; repeat it for each",
      collect,
    )
    .option("--leave-network", "leave the VPC, its subnets, routes and NAT with the old configuration")
    .addOption(formatOption("text", "json"))
    .action(run);
}

function run(states: string[], { out, format, ...options }: MigrateOptions & { out: string; format: string }): void {
  const { migrate } = require("../operations/migrate") as typeof import("../operations/migrate");
  const result = migrate(states, out, options);
  if (result.problems.some(isError)) process.exitCode = EXIT.errors;
  if (format === "json") return printJson({ ...result, ...problemsAsJson(result.problems) });
  printProblems(result.problems);
  stdout.write(`${summary(result, out).map(printable).join("\n")}\n`);
}

function summary(result: MigrateResult, out: string): string[] {
  const { clusters, moves, additions, stays, unmanaged, variables, notes } = result;
  const changed = moves.filter(({ changes }) => changes.length > 0);
  return [
    `Keelson takes over ${count(moves.length, "resource")} of ${clusters.join(", ")}, and leaves ${stays.length} behind.`,
    `The first apply changes ${changed.length} in place, adds ${additions.length} and replaces none.`,
    ...[...groupBy(stays, ({ why }) => why)].map(
      ([why = "", all]) => `Stays: ${some(all.map(({ address }) => address))}. ${why}`,
    ),
    ...unmanaged.map(({ address }) => `Managed by nothing afterwards: ${address}`),
    ...variables.map(({ name, from }) => `Set the sensitive variable ${name}. Its value is in ${from}.`),
    ...notes.map((note) => `Note: ${note}`),
    `Follow the steps in ${join(out, "report.md")}.`,
  ];
}
