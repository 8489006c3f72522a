import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KeelsonError, refusal, type Problem } from "../../constructs/core/problem";
import { readSynthesized } from "../../constructs/terraform/read/folder";
import type { Fleet } from "../../stacks/fleet/check";
import type { FleetInput } from "../../stacks/fleet/input";
import { copyFromGit } from "./git";
import type { Stacks } from "./stacks";

/** The path of a fleet file or of a synthesized folder, or a fleet as a typed object. */
export type DiffSide = string | FleetInput;

/** What to compare with: another side, or the same path at a git commit, branch or tag. */
export type Baseline = DiffSide | { readonly ref: string };

export interface Sides {
  readonly before: Stacks;
  readonly after: Stacks;
  /** The new fleet file's warnings. */
  readonly warnings: readonly Problem[];
}

interface Side {
  readonly fleet?: Fleet;
  readonly stacks?: Stacks;
  readonly warnings?: readonly Problem[];
}

export function readSides(baseline: Baseline, side: DiffSide): Sides {
  const scratch = mkdtempSync(join(tmpdir(), "keelson-diff-"));
  try {
    const fresh = open(side);
    const old =
      typeof baseline === "object" && "ref" in baseline
        ? openAtRef(baseline.ref, side, join(scratch, "git"))
        : open(baseline);
    const unchanged = unchangedClusters(old.fleet, fresh.fleet);
    const stacksOf = ({ fleet, stacks = new Map() }: Side, folder: string): Stacks =>
      fleet ? synthesize(fleet, unchanged, join(scratch, folder)) : stacks;
    return { before: stacksOf(old, "old"), after: stacksOf(fresh, "new"), warnings: fresh.warnings ?? [] };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function openAtRef(ref: string, path: DiffSide, scratch: string): Side {
  if (typeof path !== "string")
    throw refusal("diff/git", "A typed fleet has no version in git.", "Name its file, or compare two fleets.");
  const copy = copyFromGit(ref, path, scratch);
  if (copy !== undefined) return open(copy, `${ref}:${path}`);
  if (!statSync(path).isDirectory()) return {};
  throw refusal(
    "diff/folder-not-in-git",
    `${ref} does not have this folder.`,
    "Synthesize the old commit into another folder, and compare the two.",
    { file: path },
  );
}

function open(path: DiffSide, label = typeof path === "string" ? path : undefined): Side {
  if (typeof path === "string" && statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return { stacks: readFolder(path, label) };
  const { loadFleet } = require("../../stacks/fleet/load") as typeof import("../../stacks/fleet/load");
  const { fleet, problems } = loadFleet(path);
  if (fleet === undefined) throw new KeelsonError(problems.map((problem) => ({ ...problem, file: label })));
  return { fleet, warnings: problems };
}

/** The clusters that need no synth. One with a local chart always does, because the chart itself may have changed. */
function unchangedClusters(old: Fleet | undefined, fresh: Fleet | undefined): Set<string> {
  const settingsOf = (fleet?: Fleet): Map<string, string> =>
    new Map(fleet?.clusters.map((cluster) => [cluster.name, JSON.stringify([cluster.spec, cluster.fleet])]));
  const before = settingsOf(old);
  const same = [...settingsOf(fresh)].filter(
    ([name, text]) => before.get(name) === text && !/"chart":"([./]|\w:)/.test(text),
  );
  return new Set(same.map(([name]) => name));
}

function synthesize(fleet: Fleet, skipped: ReadonlySet<string>, outdir: string): Stacks {
  const clusters = fleet.clusters.filter(({ name }) => !skipped.has(name));
  if (clusters.length === 0) return new Map();
  const { writeFleet } =
    require("../../stacks/output/write.construct") as typeof import("../../stacks/output/write.construct");
  writeFleet({ ...fleet, clusters }, outdir);
  return readFolder(outdir);
}

function readFolder(folder: string, label?: string): Stacks {
  const rules = { notSynthesized: "diff/not-synthesized", notTerraform: "diff/not-terraform" };
  return new Map(readSynthesized(folder, { rules, label }).map(({ name, json }) => [name, json]));
}
