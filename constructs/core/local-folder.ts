// A folder of the user's that synth copies into a stack: a chart, or a Terraform module.
import { createHash } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  type Dirent,
} from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Issue } from "./fields";
import { quote } from "./wording";

const FAULTS: Record<string, string> = {
  ENOENT: "is a link to nothing",
  ELOOP: "is a link that leads back to itself",
  EACCES: "may not be read",
};

/** What a folder holds on one machine only. A copy would put it into the output, and into each remote run. */
export const NOT_OF_A_CHART = /^\.git$/;
export const NOT_OF_A_MODULE =
  /^\.(git|env|envrc|terragrunt-cache)$|^\.terraform($|\.|rc$)|\.tfstate($|\.)|\.tfvars(\.json)?$|(^|\.)tfplan$|^crash(\..*)?\.log$/;

export interface Listing {
  /** Sorted paths from the folder, with `/`. Links are followed. */
  readonly files: string[];
  /** A clause for each entry that cannot be read. */
  readonly faults: string[];
  /** The entries that lead out of `repository`. They are not followed. */
  readonly outside: string[];
}

export function listFolder(
  folder: string,
  skips: (name: string) => boolean = () => false,
  repository?: string,
): Listing {
  const listing: Listing = { files: [], faults: [], outside: [] };
  const visit = (path: string, parents: readonly string[], entry?: Dirent): void => {
    const fault = (code = ""): void => {
      listing.faults.push(`${quote(path || ".")} ${FAULTS[code] ?? `cannot be read (${code})`}`);
    };
    try {
      // Resolving a path costs a system call for each of its parts, and only a link needs that.
      const isPlain = entry !== undefined && !entry.isSymbolicLink();
      const real = isPlain ? join(parents.at(-1) ?? "", entry.name) : realpathSync(join(folder, path));
      if (repository !== undefined && !isOfRepository(real, repository)) return void listing.outside.push(path);
      accessSync(real, constants.R_OK);
      const stats = isPlain ? entry : statSync(real);
      if (stats.isFile()) listing.files.push(path);
      if (!stats.isDirectory()) return;
      if (parents.some((parent) => holds(real, parent))) return fault("ELOOP");
      for (const child of readdirSync(real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
        if (!skips(child.name)) visit(path ? `${path}/${child.name}` : child.name, [...parents, real], child);
      }
    } catch (error) {
      fault((error as NodeJS.ErrnoException).code);
    }
  };
  visit("", []);
  return listing;
}

/** The git repository that holds a folder, if one does. */
export function repositoryOf(folder: string): string | undefined {
  return ancestorsOf(existsSync(folder) ? realpathSync(folder) : folder).find((above) =>
    existsSync(join(above, ".git")),
  );
}

/** An installed package counts wherever it is stored. `.git` does not: a CI job's token is kept there. */
function isOfRepository(real: string, repository: string): boolean {
  const names = relative(repository, real).split(sep);
  return names.includes("node_modules") || (holds(repository, real) && !names.includes(".git"));
}

/** A path, and then each folder above it. */
export function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestorsOf(dirname(path))];
}

/** Why a folder that exists cannot be copied into a stack of the project in `project`. */
export function copyIssues(folder: string, project: string, leftOut = NOT_OF_A_CHART): Issue[] {
  if (holds(realpathSync(folder), realpathSync(project))) {
    const message = "This folder holds the project, so its copy would hold the output and Terraform's state too.";
    return [{ message, fix: 'Move its files into a folder of their own, such as "./charts/app".' }];
  }
  return listFolder(folder, (name) => leftOut.test(name)).faults.map((fault) => ({
    message: `The folder cannot be copied into the stack: ${fault}.`,
    fix: "Mend that entry, or remove it.",
  }));
}

/** Changes with any file's content or name. CDKTF's own hash of an asset leaves the names out. */
export function hashFiles(folder: string, files: readonly string[]): string {
  const hash = createHash("sha256");
  for (const file of files) {
    const content = readFileSync(join(folder, file));
    hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex").slice(0, 32).toUpperCase();
}

/** Whether an absolute path is a folder itself, or lies inside it. */
export function holds(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
