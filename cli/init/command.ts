import { Option, type Command } from "commander";
import { command } from "../command";

const TEMPLATE_NAMES = ["eks", "eks-existing", "gke"] as const;
export type TemplateName = (typeof TEMPLATE_NAMES)[number];

export function initCommand(): Command {
  return command("init", "start a project; it adds to package.json and overwrites nothing", [
    "keelson init",
    "keelson init clusters --template gke",
  ])
    .argument("[folder]", "where the project goes", ".")
    .addOption(
      new Option("--template <name>", "the first cluster: a new EKS one, an existing one, or GKE")
        .choices(TEMPLATE_NAMES)
        .default("eks"),
    )
    .action((folder: string, { template }: { template: TemplateName }) => {
      (require("./run") as typeof import("./run")).init(folder, template);
    });
}
