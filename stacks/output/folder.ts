// What an output folder holds, and which of it a fleet's synth may replace. Others may share the folder.
import { existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  getOrInsert,
  isMap,
  KeelsonError,
  quote,
  refusal,
  TERRAFORM_VERSIONS,
  valueAt,
  type AnyMap,
  type Problem,
} from "../../constructs/core";
import { hclFilesIn, METADATA_FILE, OWNED_FILE, STACK_FILE } from "../../constructs/terraform/read/folder";
import type { Fleet } from "../fleet/check";
import { stackPrefixOf } from "../fleet/cluster-kind";
import { hasInfraStack } from "../fleet/rules/subject";
import type { Rename } from "./transaction";

export const MANIFEST = "manifest.json";
/** What synth writes into a stack's folder. The rest, such as Terraform's lock file, is never touched. */
const GENERATED = [STACK_FILE, "assets", OWNED_FILE];
const FOREIGN = "file/foreign-output";

/** CDKTF's list of stacks. */
export interface Manifest {
  readonly version: string;
  readonly stacks: Readonly<Record<string, unknown>>;
  /** Keelson's addition: stacks with a remote state that have left the fleet. */
  readonly departedStacks?: readonly string[];
}

/** `sibling`: another fleet of the same app. `app`: the user's own app, through `addClusterStacks`. */
type Writer = "nobody" | "fleet" | "sibling" | "app" | "other";

/** The `stackName` of a stack's cluster, which is its key unless it was renamed. */
export function clusterOfStack(stackName: string): string | undefined {
  return /^([\w-]+)-(infra|addons)$/.exec(stackName)?.[1];
}

export function manifestText({ stacks, version, ...rest }: Manifest): string {
  const sorted = Object.entries(stacks).sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify({ version, stacks: Object.fromEntries(sorted), ...rest }, null, 2);
}

/** `position` counts the fleets that the app has synthesized before this one. */
export function markAsFleets(stackFolder: string, position = 0): void {
  const file = join(stackFolder, OWNED_FILE);
  writeFileSync(file, JSON.stringify({ fleet: true, position: position || undefined, ...jsonIn(file) }, null, 2));
}

/** An output folder as a synth finds it. */
export class OutputFolder {
  readonly manifest: Manifest;
  /** The names of the folders under `stacks`. */
  readonly stacks: readonly string[];
  private readonly writers = new Map<string, Writer>();

  constructor(
    readonly path: string,
    private readonly position = 0,
  ) {
    this.manifest = manifestIn(join(path, MANIFEST));
    this.stacks = existsSync(join(path, "stacks")) ? readdirSync(join(path, "stacks")) : [];
  }

  stackJson(name: string): AnyMap | undefined {
    const folder = join(this.path, "stacks", name);
    return jsonIn(join(folder, STACK_FILE)) ?? jsonIn(join(folder, METADATA_FILE));
  }

  writerOf(name: string): Writer {
    return getOrInsert(this.writers, name, () => this.findWriter(name));
  }

  /**
   * The renames that put the stacks in `fresh` in place, and the manifest to go with them. All that is old leaves before
   * anything new comes, and the manifest is away meanwhile, so that even a kill leaves no mix that could be deployed.
   */
  replacement(
    fleet: Fleet,
    written: Manifest,
    { fresh, old }: { fresh: string; old: string },
  ): { moves: Rename[]; manifest: Manifest } {
    const names = Object.keys(written.stacks);
    this.refuseForeign(names, fresh);
    const skipped = new Set(fleet.stackPrefixes);
    for (const cluster of fleet.clusters) skipped.delete(stackPrefixOf(cluster));
    const isStale = (name: string): boolean => {
      const cluster = clusterOfStack(name);
      if (cluster === undefined || name in written.stacks || skipped.has(cluster)) return false;
      return ["fleet", "nobody"].includes(this.writerOf(name));
    };
    const kept = Object.entries(this.manifest.stacks).filter(([name]) => !isStale(name));

    const present = (folder: string, paths: string[]): string[] =>
      paths.filter((path) => lstatSync(join(folder, path), { throwIfNoEntry: false }));
    const filesOf = (name: string, folder = this.path): string[] =>
      [...GENERATED, ...hclFilesIn(join(folder, "stacks", name))].map((file) => join("stacks", name, file));
    const leaving = present(this.path, [
      MANIFEST,
      ...[...names, ...this.stacks.filter(isStale)].flatMap((name) => filesOf(name)),
    ]);
    const coming = names.flatMap((name) =>
      existsSync(join(this.path, "stacks", name))
        ? present(fresh, filesOf(name, fresh).reverse())
        : [join("stacks", name)],
    );
    return {
      moves: [
        ...leaving.map((path, index): Rename => [path, join(old, String(index))]),
        ...[...coming, MANIFEST].map((path): Rename => [join(fresh, path), path]),
      ],
      manifest: {
        version: written.version || this.manifest.version,
        stacks: { ...Object.fromEntries(kept), ...written.stacks },
      },
    };
  }

  private refuseForeign(names: readonly string[], fresh: string): void {
    const takesOwn = (name: string): boolean => {
      const [before = [], now = []] = [this.path, fresh].map((folder) => hclFilesIn(join(folder, "stacks", name)));
      return now.some((file) => !before.includes(file) && existsSync(join(this.path, "stacks", name, file)));
    };
    const problems = names
      .filter((name) => this.writerOf(name) === "other" || takesOwn(name))
      .flatMap((name) => {
        const message = `The folder of the stack ${quote(name)} holds files that Keelson did not write, and synth would overwrite them.`;
        const fix = "Synthesize to another folder, or move those files away.";
        return refusal(FOREIGN, message, fix, { file: join(this.path, "stacks", name) }).problems;
      });
    if (problems.length > 0) throw new KeelsonError(problems);
  }

  private findWriter(name: string): Writer {
    const folder = join(this.path, "stacks", name);
    const mark = jsonIn(join(folder, OWNED_FILE));
    if (mark?.fleet === true) return (mark.position ?? 0) === this.position ? "fleet" : "sibling";
    if (![...GENERATED, "cdk.tf"].some((file) => existsSync(join(folder, file)))) return "nobody";

    // Keelson 0.1 left no mark, so its stacks are known by their shape.
    const [own, addons] = [name, `${clusterOfStack(name)}-addons`].map((one) => this.stackJson(one)?.terraform);
    const isClusterStack =
      [own, addons].every((settings) => valueAt(settings, ["required_version"]) === TERRAFORM_VERSIONS) &&
      valueAt(addons, ["required_providers", "helm"]) !== undefined;
    if (!isClusterStack) return "other";
    return mark === undefined ? "fleet" : "app";
  }
}

function manifestIn(file: string): Manifest {
  if (!existsSync(file)) return { version: "", stacks: {} };
  const { version, stacks, departedStacks, ...others } = jsonIn(file) ?? {};
  const isEntry = (entry: unknown): boolean => isMap(entry) && "synthesizedStackPath" in entry;
  if (
    typeof version === "string" &&
    isMap(stacks) &&
    Object.values(stacks).every(isEntry) &&
    Object.keys(others).length === 0
  ) {
    return { version, stacks, departedStacks: Array.isArray(departedStacks) ? departedStacks.map(String) : [] };
  }
  throw refusal(
    FOREIGN,
    "This file is not a list of CDKTF stacks, and synth would overwrite it.",
    "Synthesize to another folder, or move the file away.",
    { file },
  );
}

/** The map in a JSON file, or nothing if the file is missing or holds anything else. */
export function jsonIn(file: string): AnyMap | undefined {
  try {
    const json: unknown = JSON.parse(readFileSync(file, "utf8"));
    return isMap(json) ? json : undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (error instanceof SyntaxError || ["ENOENT", "ENOTDIR", "EISDIR"].includes(code ?? "")) return undefined;
    throw error;
  }
}

export const DEPARTED_STACK = {
  name: "fleet/departed-stack",
  severity: "warning",
  summary: "A stack that was synthesized before is no longer in the file, and its resources stay.",
} as const;

/** A stack that the fleet no longer makes, and that is not known to have been destroyed. */
export interface DepartedStack {
  readonly name: string;
  /** `unseen`: local, with no file here. Only the user can say that a `remote` one is empty. */
  readonly state: "local" | "unseen" | "remote";
}

/** The stacks that earlier output or local state knows. `forget` names clusters or stacks that the user has destroyed. */
export function departedStacks(
  { stackPrefixes, clusters }: Fleet,
  out: OutputFolder,
  forget: readonly string[] = [],
): DepartedStack[] {
  const current = new Set(stackPrefixes.flatMap((name) => [`${name}-infra`, `${name}-addons`]));
  for (const cluster of clusters) if (!hasInfraStack(cluster.spec)) current.delete(`${stackPrefixOf(cluster)}-infra`);
  const project = join(out.path, "..");
  const applied = filesIn(project).flatMap((file) => /^terraform\.(.+)\.tfstate$/.exec(file)?.[1] ?? []);
  const remembered = out.manifest.departedStacks ?? [];

  return [...new Set([...out.stacks, ...remembered, ...applied])].sort().flatMap((name): DepartedStack[] => {
    const cluster = clusterOfStack(name);
    if (cluster === undefined || current.has(name) || !["fleet", "nobody"].includes(out.writerOf(name))) return [];
    const isForgotten = forget.includes(name) || forget.includes(cluster);
    const json = out.stackJson(name);
    const isRemote = json ? !valueAt(json, ["terraform", "backend", "local"]) : remembered.includes(name);
    if (isRemote) return isForgotten ? [] : [{ name, state: "remote" }];
    const resources = jsonIn(join(project, `terraform.${name}.tfstate`))?.resources;
    // The state of a retired cluster keeps its look-ups.
    if (Array.isArray(resources))
      return resources.some((one) => valueAt(one, ["mode"]) !== "data") ? [{ name, state: "local" }] : [];
    return json && !isForgotten ? [{ name, state: "unseen" }] : [];
  });
}

export function departureWarning({ name, state }: DepartedStack): Problem {
  const cluster = clusterOfStack(name) ?? name;
  const forget = state === "local" ? "" : ` If it was destroyed, run "keelson synth FILE --forget ${name}" once.`;
  return {
    rule: DEPARTED_STACK.name,
    severity: DEPARTED_STACK.severity,
    path: ["clusters", cluster],
    message: `The stack ${quote(name)} has left the file. Unless it was destroyed first, its resources stay, and cost money. Its state is kept.`,
    fix: `To remove them, put the cluster back with "retired: true", and deploy. If its key was renamed, add "stackName: ${cluster}" and "name: ${cluster}".${forget}`,
  };
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
