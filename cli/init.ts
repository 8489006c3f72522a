import { Option, type Command } from "commander";
import { FLEETS, type TemplateName } from "../operations/init/fleets";
import { command } from "./command";

export function initCommand(): Command {
  return command("init", "start a project; it adds to package.json and overwrites nothing", [
    "keelson init",
    "keelson init clusters --template gke",
  ])
    .argument("[folder]", "where the project goes", ".")
    .addOption(
      new Option("--template <name>", "the first cluster: a new EKS one, an existing one, or GKE")
        .choices(Object.keys(FLEETS))
        .default("eks"),
    )
    .action(run);
}

function run(folder: string, { template }: { template: TemplateName }): void {
  const { init } = require("../operations/init") as typeof import("../operations/init");
  const { files, ignoresState } = init(folder, template);
  process.stdout.write(files.map(({ path, action }) => `${action.padEnd(5)}  ${path}\n`).join(""));
  if (!ignoresState)
    process.stderr.write('\nAdd "cdktf.out" and "*.tfstate*" to .gitignore: state can hold secrets.\n');
  process.stderr.write(
    `\nNext${folder === "." ? "" : `, in ${folder}`}: edit fleet.yaml, then\n  npm install\n  npx cdktf synth\n`,
  );
}
