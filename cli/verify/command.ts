import { InvalidArgumentError, type Command } from "commander";
import { command, formatOption } from "../command";
import { durationArgument, kubeconfigOption, requestTimeoutOption } from "../live-options";
import type { VerifyOptions } from "./run";

export function verifyCommand(): Command {
  return command("verify", "compare a running cluster with the fleet file", [
    "keelson verify fleet.yaml shop",
    "keelson verify fleet.yaml shop --context shop-admin --format json",
    "keelson verify fleet.yaml shop --scale-test",
  ])
    .argument("<file>", "the fleet file")
    .argument("<name>", "the cluster's name")
    .option("--context <name>", "the context (default: the one that leads to this cluster)")
    .addOption(kubeconfigOption())
    .addOption(requestTimeoutOption())
    .option("--strict", "fail on warnings too")
    .option("--scale-test", "make Karpenter add nodes and remove them; this writes to the cluster, and costs money")
    .option("--node-pool <name>", "with --scale-test: the NodePool to scale (default: the first untainted one)")
    .option("--cpu <amount>", "with --scale-test: what each of the five pods requests", cpuArgument, "1")
    .option(
      "--timeout <duration>",
      "with --scale-test: how long nodes may take to come, and to go (default: 10m)",
      durationArgument,
    )
    .addOption(formatOption("text", "json"))
    .action(async (file: string, name: string, options: VerifyOptions, self: Command) => {
      if (
        !options.scaleTest &&
        ["nodePool", "cpu", "timeout"].some((key) => self.getOptionValueSource(key) === "cli")
      ) {
        self.error("error: --node-pool, --cpu and --timeout are of use only with --scale-test");
      }
      await (require("./run") as typeof import("./run")).runVerify(file, name, options);
    });
}

function cpuArgument(value: string): string {
  if (/^(?=.*[1-9])(\d+m|\d+(\.\d+)?)$/.test(value)) return value;
  throw new InvalidArgumentError('Write an amount of CPU, such as "2" or "500m".');
}
