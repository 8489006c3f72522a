import type { Command } from "commander";
import { count, printable, quote } from "../constructs/core";
import type { ParityDifference, ParityOptions } from "../operations/parity";
import { command, formatOption, EXIT, kubeconfigOption, printContext, requestTimeoutOption } from "./command";
import { colorsFor, printJson, stdout } from "./print";

interface Options extends ParityOptions {
  readonly strict?: boolean;
  readonly format: "text" | "json";
}

export function parityCommand(): Command {
  return command("parity", "show how two clusters of a fleet file differ", [
    "keelson parity fleet.yaml staging production",
    "keelson parity fleet.yaml staging production --strict",
    "keelson parity fleet.yaml staging production --live",
  ])
    .argument("<file>", "the fleet file")
    .argument("<a>", "a cluster's name")
    .argument("<b>", "another cluster's name")
    .option("--strict", "fail on a difference that the file does not declare under parity.intended")
    .option("--live", "compare the running clusters' CRDs, Helm releases and Argo CD Applications")
    .option("--context-a <name>", "with --live: the first cluster's context")
    .option("--context-b <name>", "with --live: the second cluster's context")
    .addOption(kubeconfigOption())
    .addOption(requestTimeoutOption())
    .addOption(formatOption("text", "json"))
    .action(run);
}

async function run(file: string, a: string, b: string, options: Options, self: Command): Promise<void> {
  if (!options.live && (options.contextA ?? options.contextB ?? options.kubeconfig) !== undefined) {
    self.error("error: a context or a kubeconfig is of use only with --live");
  }
  const { parity } = require("../operations/parity") as typeof import("../operations/parity");
  const { differences, staleDeclarations } = await parity(file, a, b, { ...options, onContext: printContext });
  const undeclared = differences.filter(({ intended }) => intended === undefined).length;
  if (options.strict && undeclared > 0) process.exitCode = EXIT.errors;

  if (options.format === "json") {
    printJson({ differences: differences.map((one) => ({ ...one, a: one.a ?? null, b: one.b ?? null })) });
  } else {
    stdout.write(asText(differences, [a, b]));
    process.stderr.write(`${a} and ${b}: ${count(differences.length, "difference")}, ${undeclared} not declared\n`);
  }
  for (const path of staleDeclarations) {
    process.stderr.write(
      `${file}: parity.intended declares ${printable(quote(path))}, where ${a} and ${b} do not differ.\n`,
    );
  }
}

function asText(differences: readonly ParityDifference[], names: readonly [string, string]): string {
  const { bold, dim } = colorsFor(process.stdout);
  const width = Math.max(...names.map(({ length }) => length));
  const line = (name: string, value: unknown): string =>
    `  ${name.padEnd(width)}  ${value === undefined ? dim("(absent)") : printable(JSON.stringify(value))}\n`;
  return differences
    .toSorted((one, other) => Number(one.intended !== undefined) - Number(other.intended !== undefined))
    .map(({ path, a, b, intended }) => {
      const heading = intended === undefined ? bold(printable(path)) : dim(printable(`${path}  intended: ${intended}`));
      return `${heading}\n${line(names[0], a)}${line(names[1], b)}\n`;
    })
    .join("");
}
