import type { Command } from "commander";
import { collect, command, formatOption } from "../command";
import type { Baseline } from "../../operations/diff/sources";

export interface DiffFlags {
  readonly base?: string;
  readonly acknowledge?: string[];
  readonly format: "text" | "json" | "markdown";
}

export function diffCommand(): Command {
  return command("diff", "show what a change creates, updates, replaces or destroys, and which nodes it rolls", [
    "keelson diff --base origin/main fleet.yaml",
    "keelson diff old.yaml new.yaml --format markdown",
    "keelson diff old/cdktf.out cdktf.out --acknowledge shop-addons:helm_release.web",
  ])
    .usage("[options] OLD NEW\n       keelson diff [options] --base REF [NEW]")
    .argument("[old]", "a fleet file or a synthesized folder")
    .argument("[new]", "a fleet file or a synthesized folder; with --base, fleet.yaml unless given")
    .option("--base <ref>", "take OLD from this git commit, branch or tag")
    .option(
      "--acknowledge <address>",
      "accept the replacement or destruction of STACK:ADDRESS; repeat it for each",
      collect,
    )
    .addOption(formatOption("text", "json", "markdown"))
    .action(diff);
}

function diff(first: string | undefined, second: string | undefined, options: DiffFlags, self: Command): void {
  const run = (baseline: Baseline, path: string): void =>
    (require("./run") as typeof import("./run")).runDiff(baseline, path, options);
  if (options.base !== undefined && second === undefined) run({ ref: options.base }, first ?? "fleet.yaml");
  else if (options.base === undefined && first !== undefined && second !== undefined) run(first, second);
  else self.error("error: give OLD and NEW, or --base REF and NEW alone");
}
