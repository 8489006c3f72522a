// Puts a stack's .tf files into its folder. They are recorded there, so that the next synth replaces them and no other.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { refusal, type AnyMap } from "../../core";
import { hclFilesIn, METADATA_FILE, OWNED_FILE, readRecord, STACK_FILE } from "../read/folder";
import { hclFiles, VERSIONS_FILE } from "./files";

/** Replaces the stack's earlier files, JSON or HCL, and gives the name that the manifest must hold. */
export function writeHcl(folder: string, json: AnyMap): string {
  const files = hclFiles(json);
  const earlier = [STACK_FILE, ...hclFilesIn(folder, ["files"])];
  const foreign = [...files.keys()].find((file) => !earlier.includes(file) && existsSync(join(folder, file)));
  if (foreign !== undefined) {
    const message = "Keelson did not write this file, and synth would overwrite it.";
    throw refusal("file/foreign-output", message, "Rename it, or move it away.", { file: join(folder, foreign) });
  }
  files.set(METADATA_FILE, JSON.stringify({ "//": json["//"], terraform: json.terraform }));
  for (const file of earlier) rmSync(join(folder, file), { force: true });
  const record = { ...readRecord(folder), files: [...files.keys()].sort() };
  writeFileSync(join(folder, OWNED_FILE), JSON.stringify(record, null, 2));
  for (const [file, text] of files) writeFileSync(join(folder, file), text);
  return VERSIONS_FILE;
}

/** Terraform would read them beside the JSON. */
export function removeHcl(folder: string): void {
  const { files, ...record } = readRecord(folder);
  if (files === undefined) return;
  for (const file of hclFilesIn(folder, ["files"])) rmSync(join(folder, file), { force: true });
  writeFileSync(join(folder, OWNED_FILE), JSON.stringify(record, null, 2));
}
