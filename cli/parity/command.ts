import type { Command } from "commander";
import { command, formatOption } from "../command";
import { kubeconfigOption, requestTimeoutOption } from "../live-options";
import type { ParityOptions } from "./run";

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
    .action(async (file: string, a: string, b: string, options: ParityOptions, self: Command) => {
      if (!options.live && (options.contextA ?? options.contextB ?? options.kubeconfig) !== undefined) {
        self.error("error: a context or a kubeconfig is of use only with --live");
      }
      await (require("./run") as typeof import("./run")).runParity(file, a, b, options);
    });
}
