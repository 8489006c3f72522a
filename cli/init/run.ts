import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { TemplateName } from "./command";
import { projectFiles } from "../../operations/init/files";
import { ownSource } from "../../operations/init/own-source";
import { parsePackage, withKeelson } from "../../operations/init/package-json";

export function init(folder: string, template: TemplateName): void {
  const packageFile = join(folder, "package.json");
  const original = existsSync(packageFile) ? readFileSync(packageFile, "utf8") : undefined;
  const existing = parsePackage(original, packageFile);
  const source = ownSource(folder);

  for (const [path, content] of Object.entries(projectFiles(template, existing.type === "module"))) {
    const file = join(folder, path);
    process.stdout.write(`${create(file, content) ? "wrote" : "kept "}  ${file}\n`);
  }
  const updated = withKeelson(existing, template, source, original);
  if (updated !== original) {
    writeFileSync(`${packageFile}.new`, updated);
    renameSync(`${packageFile}.new`, packageFile);
  }
  process.stdout.write(`${updated === original ? "kept " : original ? "added" : "wrote"}  ${packageFile}\n`);

  if (!readFileSync(join(folder, ".gitignore"), "utf8").includes("tfstate")) {
    process.stderr.write('\nAdd "cdktf.out" and "*.tfstate*" to .gitignore: state can hold secrets.\n');
  }
  process.stderr.write(
    `\nNext${folder === "." ? "" : `, in ${folder}`}: edit fleet.yaml, then\n  npm install\n  npx cdktf synth\n`,
  );
}

/** Whether the file was new. */
function create(file: string, content: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, content, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
