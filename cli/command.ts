import { Command, Option } from "commander";

/** A command with the examples that its help ends in. Its file loads what the work needs only in the action. */
export function command(name: string, description: string, examples: readonly string[]): Command {
  return new Command(name)
    .description(description)
    .addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

/** `--format`, whose first choice is its default. */
export function formatOption(...choices: [string, ...string[]]): Option {
  return new Option("--format <format>", "how to print the result").choices(choices).default(choices[0]);
}

/** `--out`, the folder of synthesized stacks. */
export function outOption(description: string): Option {
  return new Option("--out <dir>", description).default(process.env.CDKTF_OUTDIR ?? "cdktf.out");
}

/** Lets an option be given several times. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
