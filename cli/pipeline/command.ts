import { Option, type Command } from "commander";
import { collect, command, durationArgument, numberArgument } from "../command";

type Actions = typeof import("./actions");

/** Each action takes the fleet file and its options. */
function step(name: keyof Actions, description: string, example = ""): Command {
  return command(name, description, [`keelson pipeline ${name} ${example}`.trim()])
    .argument("<file>", "the fleet file")
    .showHelpAfterError("Add --help for the options and an example.")
    .exitOverride()
    .action((file: string, options: object) => (require("./actions") as Actions)[name](file, options as never));
}

function selecting(base: Command): Command {
  return base
    .option("--wave <number>", "only the clusters of this wave", numberArgument)
    .option("--only <name>", "only this cluster; repeat it, or part names with commas", collect);
}

function forOption(): Option {
  return new Option("--for <purpose>", "a deploy, a pull request's plan, or the nightly look at every stack")
    .choices(["deploy", "review", "drift"])
    .default("deploy");
}

export function pipelineCommand(): Command {
  const steps = [
    step("lock", "lock the providers of every stack, in the folder provider-locks")
      .option("--upgrade", "select the newest versions that the stacks allow")
      .addOption(new Option("--check", "write nothing, and fail if a stack has no lock").conflicts("upgrade")),
    step("review", "print a pull request's summary, as `diff --format markdown` does", "--base origin/main")
      .requiredOption("--base <ref>", "the commit to compare with; it gets its own packages if the lock file differs")
      .option("--description <file>", 'the pull request\'s text, for its "Acknowledge:" lines; - is standard input')
      .option("--strict", "require an acknowledgement of risky changes too")
      .option("--strict-rolls", "require an acknowledgement of changes that roll nodes too"),
    step("waves", "print the numbers of the fleet's waves, as JSON", "--max 5").option(
      "--max <number>",
      "fail if there are more, as the pipeline has no jobs for them",
      numberArgument,
    ),
    selecting(step("pending", "record the results so far, and print the clusters left to deploy, as JSON", "--wave 1"))
      .addOption(forOption())
      .option("--all", "forget what was deployed, so that every stack is planned")
      .option("--github", "require the waves' environments on GitHub"),
    selecting(step("plan", "plan the stacks that differ from what was last deployed", "--wave 1")).addOption(
      forOption(),
    ),
    selecting(step("apply", "apply the plans that were shown and no others, and verify", "--wave 1")).option(
      "--verify-timeout <duration>",
      "how long to try again while verify fails",
      durationArgument,
      "8m",
    ),
    selecting(step("report", "print the results as Markdown", "--for drift"))
      .addOption(forOption())
      .option("--github", "with --for drift: keep an issue open while there is drift"),
  ];
  const parent = command("pipeline", "the steps of a CI pipeline: review, plan, apply what was approved, find drift", [
    "keelson pipeline lock",
    "keelson pipeline pending --wave 1",
    "keelson pipeline plan --wave 1",
    "keelson pipeline apply --wave 1",
  ]);
  return steps.reduce((all, one) => all.addCommand(one), parent);
}
