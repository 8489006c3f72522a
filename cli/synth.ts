import { join } from "node:path";
import { Option, type Command } from "commander";
import { HALF_WRITTEN } from "../stacks/output/transaction";
import type { SynthResult } from "../stacks/synth";
import { collect, command, formatOption, outOption, EXIT, numberArgument } from "./command";
import { printJson, printProblems, problemsAsJson, tally, stdout } from "./print";

const QUIET_MILLISECONDS = 1000;

interface Options {
  readonly out: string;
  readonly only?: string[];
  readonly wave?: number;
  readonly forget?: string[];
  readonly bootstrap?: boolean;
  readonly hcl?: boolean;
  readonly strict?: boolean;
  readonly format: "text" | "json";
}

export function synthCommand(): Command {
  return command("synth", "write a fleet's Terraform JSON, as `cdktf synth` does", [
    "keelson synth fleet.yaml --out cdktf.out",
    "keelson synth fleet.yaml --only 'dev-*'",
    "keelson synth fleet.yaml --wave 2",
    "keelson synth fleet.yaml --bootstrap",
  ])
    .argument("<file>", "the fleet file")
    .addOption(outOption("where to write stacks/STACK/cdk.tf.json"))
    .option(
      "--only <name>",
      "synthesize only this cluster, or those like 'dev-*'; repeat it, or part names with commas",
      collect,
    )
    .option("--wave <number>", "synthesize only the clusters of this wave", numberArgument)
    .option("--forget <name>", "stop warning of a cluster or stack that has left the file, and was destroyed", collect)
    .addOption(
      // A stack that held only some of an account's clusters would destroy the others' roles.
      new Option("--bootstrap", "write the stacks that set up Terraform Cloud instead, under OUT/bootstrap").conflicts([
        "only",
        "wave",
        "forget",
        "hcl",
      ]),
    )
    .option("--hcl", "write .tf files in place of cdk.tf.json", process.env.SYNTH_HCL_OUTPUT === "true")
    .option("--strict", "fail on warnings too")
    .addOption(formatOption("text", "json"))
    .action(synth);
}

function synth(file: string, options: Options): void {
  const { out, only, wave, forget, hcl, strict, format } = options;
  if (options.bootstrap) {
    const { bootstrapFolder, synthBootstrap } =
      require("../stacks/bootstrap/synth") as typeof import("../stacks/bootstrap/synth");
    return print(file, bootstrapFolder(out), format, synthBootstrap(file, { outdir: out, strict }));
  }
  const { synthInterruptibly } = require("../stacks/synth") as typeof import("../stacks/synth");
  const result = synthInterruptibly(file, {
    outdir: out,
    only: only?.flatMap((names) => names.split(",")),
    forget: forget?.flatMap((names) => names.split(",")),
    wave,
    hcl,
    strict,
    onProgress: process.stderr.isTTY ? showProgress : undefined,
  });
  print(file, out, format, result, hcl ? "" : "cdk.tf.json");
}

function print(
  file: string,
  out: string,
  format: Options["format"],
  { ok, stacks, problems }: SynthResult,
  written = "cdk.tf.json",
): void {
  if (!ok) process.exitCode = EXIT.errors;
  if (format === "json") return printJson({ stacks, ...problemsAsJson(problems) });

  printProblems(problems);
  const outcome = problems.some(({ rule }) => rule === HALF_WRITTEN)
    ? "The output is incomplete"
    : "Nothing was written";
  if (!ok) process.stderr.write(`${file}: ${tally(problems)}. ${outcome}.\n`);
  stdout.write(stacks.map((stack) => `${join(out, "stacks", stack, written)}\n`).join(""));
}

function showProgress(done: number, total: number): void {
  if (performance.now() < QUIET_MILLISECONDS) return;
  process.stderr.write(done < total ? `\rSynthesized ${done} of ${total} clusters` : "\r\x1b[K");
}
