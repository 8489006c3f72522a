import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { App, TerraformAsset, TerraformStack } from "cdktf";
import { Construct } from "constructs";
import { hashFiles, holds, listFolder, NOT_OF_A_CHART } from "../core/local-folder";
import { refusal } from "../core/problem";
import { addStackFiles } from "./stack-files.construct";

/**
 * Copies a folder or an archive into the scope's stack, and returns the path that Terraform finds it at. The path holds
 * a hash, so that any edit shows in the plan.
 */
export function copyIntoStack(scope: Construct, id: string, source: string, leftOut = NOT_OF_A_CHART): string {
  const path = resolve(source);
  if (holds(path, resolve(App.of(scope).outdir))) {
    const message = "The output folder lies inside this one, which would be copied into itself.";
    throw refusal("file/unwritable", message, "Write the output elsewhere.", { file: source });
  }
  if (!statSync(path).isDirectory()) return `./${new TerraformAsset(scope, id, { path }).path}`;
  // Where a TerraformAsset would put it, which can leave nothing out.
  const { files } = listFolder(path, (name) => leftOut.test(name));
  const folder = `${TerraformStack.of(scope).getLogicalId(new Construct(scope, id).node)}/${hashFiles(path, files)}`;
  return addStackFiles(scope, folder, Object.fromEntries(files.map((file) => [file, { copyOf: join(path, file) }])));
}
