// A folder of the user's that synth copies into a stack: a chart, or a Terraform module.
import { createHash } from "node:crypto";
import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import type { Issue } from "./fields";
import { quote } from "./wording";

const FAULTS: Record<string, string> = {
  ENOENT: "is a link to nothing",
  ELOOP: "is a link that leads back to itself",
  EACCES: "may not be read",
};

export interface Listing {
  /** Sorted paths from the folder, with `/`. Links are followed. */
  readonly files: string[];
  /** A clause for each entry that cannot be read. */
  readonly faults: string[];
}

export function listFolder(folder: string, skips: (name: string) => boolean = () => false): Listing {
  const listing: Listing = { files: [], faults: [] };
  const visit = (path: string, parents: readonly string[]): void => {
    const fault = (code = ""): void => {
      listing.faults.push(`${quote(path || ".")} ${FAULTS[code] ?? `cannot be read (${code})`}`);
    };
    try {
      const real = realpathSync(join(folder, path));
      accessSync(real, constants.R_OK);
      const stats = statSync(real);
      if (stats.isFile()) listing.files.push(path);
      if (!stats.isDirectory()) return;
      if (parents.some((parent) => holds(real, parent))) return fault("ELOOP");
      for (const name of readdirSync(real).sort()) {
        if (!skips(name)) visit(path ? `${path}/${name}` : name, [...parents, real]);
      }
    } catch (error) {
      fault((error as NodeJS.ErrnoException).code);
    }
  };
  visit("", []);
  return listing;
}

/** Why a folder that exists cannot be copied into a stack of the project in `project`. */
export function copyIssues(folder: string, project: string): Issue[] {
  if (holds(realpathSync(folder), realpathSync(project))) {
    const message = "This folder holds the project, so its copy would hold the output and Terraform's state too.";
    return [{ message, fix: 'Move its files into a folder of their own, such as "./charts/app".' }];
  }
  return listFolder(folder).faults.map((fault) => ({
    message: `The folder cannot be copied into the stack: ${fault}.`,
    fix: "Mend that entry, or remove it.",
  }));
}

/** Changes with any file's content or name. CDKTF's own hash of an asset leaves the names out. */
export function hashFolder(folder: string): string {
  const hash = createHash("sha256");
  for (const file of listFolder(folder).files) {
    const content = readFileSync(join(folder, file));
    hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex").slice(0, 32).toUpperCase();
}

/** Whether an absolute path is a folder itself, or lies inside it. */
export function holds(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
