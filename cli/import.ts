import { InvalidArgumentError, type Command } from "commander";
import { count } from "../constructs/core/wording";
import { command } from "./command";
import { EXIT } from "./exit";
import { printProblems, tally } from "./report";

type Variables = ReadonlyMap<string, string>;

export function importCommand(): Command {
  return command("import", "print a karpenter: block made from manifests, a Helmfile or chart values", [
    "keelson import nodepools.yaml helmfile.yaml --set CLUSTER_NAME=shop",
    "kubectl get nodepools,ec2nodeclasses -o yaml | keelson import -",
  ])
    .argument("<file...>", 'YAML or JSON files; "-" is standard input')
    .option("--set <VAR=VALUE>", "fill ${VAR} in the files; may be given several times", addVariable)
    .action(importFiles);
}

function addVariable(assignment: string, earlier: Variables = new Map()): Variables {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as VAR=VALUE.");
  return new Map([...earlier, [name, value]]);
}

function importFiles(files: string[], { set = new Map() }: { set?: Variables }): void {
  const { importKarpenter } = require("../operations/import") as typeof import("../operations/import");
  const { block, pools, classes, problems } = importKarpenter(files, set);
  printProblems(problems);
  if (block === undefined) {
    process.stderr.write(`Nothing was imported: ${tally(problems)}\n`);
    process.exitCode = EXIT.errors;
    return;
  }
  process.stdout.write(block);
  process.stderr.write(
    `Imported ${count(pools, "NodePool")} and ${classes} EC2NodeClass${classes === 1 ? "" : "es"}: ${tally(problems)}\n` +
      'Put the block under a cluster and run "keelson check". To take over a Karpenter that runs there, add "adopt: true".\n',
  );
}
