import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { projectFiles } from "./files";
import type { TemplateName } from "./fleets";
import { ownSource } from "./own-source";
import { parsePackage, withKeelson } from "./package-json";

export interface InitResult {
  /** `added`: the file existed, and gained entries. */
  readonly files: readonly { readonly path: string; readonly action: "wrote" | "added" | "kept" }[];
  /** Whether .gitignore keeps Terraform's state out of git. */
  readonly ignoresState: boolean;
}

/** Starts a project in a folder. It adds to package.json, and overwrites nothing. */
export function init(folder: string, template: TemplateName): InitResult {
  const packageFile = join(folder, "package.json");
  const original = existsSync(packageFile) ? readFileSync(packageFile, "utf8") : undefined;
  const existing = parsePackage(original, packageFile);
  const updated = withKeelson(existing, template, ownSource(folder), original);

  const files = Object.entries(projectFiles(template, existing.type === "module")).map(([name, content]) => {
    const path = join(folder, name);
    return { path, action: create(path, content) ? "wrote" : "kept" } as const;
  });
  if (updated !== original) writeFileAtomic.sync(packageFile, updated);
  return {
    files: [...files, { path: packageFile, action: updated === original ? "kept" : original ? "added" : "wrote" }],
    ignoresState: readFileSync(join(folder, ".gitignore"), "utf8").includes("tfstate"),
  };
}

/** Whether the file was new. */
function create(file: string, content: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, content, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    // A second run would keep a file that a full disk cut short.
    rmSync(file, { force: true });
    throw error;
  }
}
