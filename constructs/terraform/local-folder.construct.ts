import { statSync } from "node:fs";
import { resolve } from "node:path";
import { App, TerraformAsset } from "cdktf";
import type { Construct } from "constructs";
import { hashFolder, holds } from "../core/local-folder";
import { refusal } from "../core/problem";

/**
 * Copies a folder or an archive into the scope's stack, and returns the path that Terraform finds it at. The path holds
 * a hash, so that any edit shows in the plan.
 */
export function copyIntoStack(scope: Construct, id: string, source: string): string {
  const path = resolve(source);
  if (holds(path, resolve(App.of(scope).outdir))) {
    const message = "The output folder lies inside this one, which would be copied into itself.";
    throw refusal("file/unwritable", message, "Write the output elsewhere.", { file: source });
  }
  const assetHash = statSync(path).isDirectory() ? hashFolder(path) : undefined;
  return `./${new TerraformAsset(scope, id, { path, assetHash }).path}`;
}
