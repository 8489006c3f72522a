import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createFile, isError, KeelsonError, mapAt, replaceFile, withValue, type AnyMap } from "../../constructs/core";
import { checkFleet } from "../../stacks/fleet/check";
import { parseFleet } from "../../stacks/fleet/source";
import { CdktfProject } from "../diff/project";
import { projectFiles } from "./files";
import { fleetText, type FleetChoices } from "./fleets";
import { isBuilt, isOutside, outsideTarball, ownSource, parsePackage, refuseCdktf, withKeelson } from "./package-json";
import { renovateFile } from "./renovate";

const PACKAGE = "cdktf-keelson";
const PEER = /^(@cdktf\/provider-|(cdktf|constructs)$)/;

export interface ProjectChoices extends FleetChoices {
  /** Builds the project on cdktn, the fork of CDKTF, and on its command line. */
  readonly cdktn?: boolean;
}

export interface InitResult {
  /** `added`: the file existed, and gained entries. */
  readonly files: readonly { readonly path: string; readonly action: "wrote" | "added" | "kept" }[];
  /** Whether another machine can install the project. */
  readonly isPortable: boolean;
}

/** Starts a project in a folder. It adds to package.json and .gitignore, and overwrites nothing. */
export function init(folder: string, { cdktn, ...choices }: ProjectChoices): InitResult {
  const tool = cdktn ? "cdktn" : "cdktf";
  const fleet = fleetText(choices);
  const errors = checkFleet(parseFleet(fleet, "fleet.yaml")).problems.filter(isError);
  if (errors.length > 0)
    throw new KeelsonError(errors.map((error) => ({ ...error, file: undefined, line: undefined })));

  const packageFile = join(folder, "package.json");
  const original = existsSync(packageFile) ? readFileSync(packageFile, "utf8") : undefined;
  const existing = parsePackage(original, packageFile);
  if (cdktn) refuseCdktf(existing, packageFile);
  const development = Object.keys(mapAt(existing, "devDependencies"));
  const entry = [development.includes(PACKAGE) ? "devDependencies" : "dependencies", PACKAGE];
  const given = String(mapAt(existing, ...entry.slice(0, 1))[PACKAGE] ?? ownSource(folder));
  // A teammate's machine and a pull-request job have only what is inside the project.
  const tarball = outsideTarball(folder, given);
  const source = tarball ? `file:${tarball.to}` : given;
  const manifest = tarball ? (withValue(existing, entry, source) as AnyMap) : existing;
  const hasJestConfig = existsSync(folder) && readdirSync(folder).some((name) => name.startsWith("jest.config."));
  const runsPeers = !isBuilt(source) || hasOwnApp(folder);
  const needs = { template: choices.template, source, tool, hasJestConfig, runsPeers } as const;
  const updated = withKeelson(manifest, needs, original);

  const needsDev = development.some((name) => name === PACKAGE || (runsPeers && PEER.test(name)));
  const contents = {
    ...projectFiles(fleet, { isEsModule: existing.type === "module", needsDev }),
    ...renovateFile(folder, "renovate" in existing),
    ...(tarball && { [tarball.to]: readFileSync(tarball.from) }),
  };
  const files = Object.entries<string | Buffer>(contents).map(([name, content]) => {
    const path = join(folder, name);
    if (createFile(path, content)) return { path, action: "wrote" } as const;
    return { path, action: name === ".gitignore" && addIgnores(path, String(content)) ? "added" : "kept" } as const;
  });
  if (updated !== original) replaceFile(packageFile, updated);
  return {
    files: [...files, { path: packageFile, action: updated === original ? "kept" : original ? "added" : "wrote" }],
    isPortable: !isOutside(source),
  };
}

function hasOwnApp(folder: string): boolean {
  const project = CdktfProject.at(folder);
  return project ? project.plainFleet === undefined : existsSync(join(folder, "main.ts"));
}

/** Adds the lines that a .gitignore lacks, because state and plans hold secrets. It gives whether there were any. */
function addIgnores(file: string, wanted: string): boolean {
  const old = readFileSync(file);
  const present = String(old).split(/\r?\n/);
  const missing = wanted.split("\n").filter((line) => line !== "" && !present.includes(line));
  const lines = [...(present.at(-1) ? [""] : []), ...missing, ""];
  if (missing.length > 0)
    replaceFile(file, Buffer.concat([old, Buffer.from(lines.join(old.includes("\r\n") ? "\r\n" : "\n"))]));
  return missing.length > 0;
}
