import { createInterface } from "node:readline/promises";
import { Option, type Command } from "commander";
import { BACKENDS, cloudOf, defaultsFor, TEMPLATES, type FleetChoices } from "../operations/init/fleets";
import { command } from "./command";
import { stdout } from "./print";

type Options = Partial<FleetChoices> & { readonly yes?: boolean; readonly cdktn?: boolean };

export function initCommand(): Command {
  return command("init", "start a project; it adds to package.json and .gitignore, and overwrites nothing", [
    "keelson init",
    "keelson init clusters --template gke --name shop --project acme --backend gcs --state acme-state",
  ])
    .argument("[folder]", "where the project goes", ".")
    .addOption(
      new Option("--template <name>", "the cloud and shape of the first cluster (default: eks)").choices(TEMPLATES),
    )
    .option("--name <name>", "the cluster's name")
    .option("--region <region>", "its AWS region, or its Google Cloud region or zone")
    .option("--project <id>", "its Google Cloud project")
    .addOption(new Option("--backend <kind>", "where Terraform keeps state (default: local)").choices(BACKENDS))
    .option("--state <name>", "the backend's bucket, or its Terraform Cloud organization")
    .option("--cdktn", "use cdktn, the fork of the archived CDKTF, and its command line")
    .option("--yes", "take the default for whatever no flag gives, without asking")
    .action(run);
}

async function run(folder: string, { yes, cdktn, ...given }: Options): Promise<void> {
  const { init } = require("../operations/init") as typeof import("../operations/init");
  const asks = process.stdin.isTTY && process.stderr.isTTY && !yes;
  const choices = asks ? await asked(given) : { template: "eks" as const, ...given };
  const { files, isPortable } = init(folder, { ...choices, cdktn });
  stdout.write(files.map(({ path, action }) => `${action.padEnd(5)}  ${path}\n`).join(""));
  if (!isPortable)
    process.stderr.write(
      "\nThis project gets Keelson from a folder that other machines lack. Install a tarball or a git URL.\n",
    );
  process.stderr.write(
    `\nNext${folder === "." ? "" : `, in ${folder}`}: edit fleet.yaml, then\n  npm install\n  npx ${cdktn ? "cdktn" : "cdktf"} synth\n`,
  );
}

/** Asks for what no flag gives. */
async function asked(given: Partial<FleetChoices>): Promise<FleetChoices> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ask = async <Answer extends string>(
    what: string,
    usual: Answer,
    among?: readonly Answer[],
  ): Promise<Answer> => {
    const answer = (
      await terminal.question(`${what}${among ? ` (${among.join(", ")})` : ""} [${usual}]: `)
    ).trim() as Answer;
    if (answer === "") return usual;
    return (among?.includes(answer) ?? true) ? answer : ask(what, usual, among);
  };
  try {
    const template = given.template ?? (await ask("Cloud and shape", "eks", TEMPLATES));
    const usual = defaultsFor(template);
    const project = given.project ?? (cloudOf(template) === "google" ? await ask("Project", usual.project) : undefined);
    const region = given.region ?? (await ask("Region", usual.region));
    const name = given.name ?? (await ask("Cluster name", usual.name));
    const backend = given.backend ?? (await ask("Backend for state", usual.backend, BACKENDS));
    const home = backend === "cloud" ? "Organization" : "Bucket";
    const state = given.state ?? (backend === "local" ? undefined : await ask(home, usual.state));
    return { template, project, region, name, backend, state };
  } finally {
    terminal.close();
  }
}
