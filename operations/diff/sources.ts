// Turns the two sides of a comparison into stacks.
import { mkdtempSync, statSync } from "node:fs";
import { join } from "node:path";
import { isError, KeelsonError, type Problem } from "../../constructs/core/problem";
import { reviewFleet } from "../../stacks/fleet/check";
import type { FleetInput } from "../../stacks/fleet/input";
import { readFleetFile } from "../../stacks/fleet/read";
import type { FleetSource } from "../../stacks/fleet/read/source";
import { clusterOfStack } from "../../stacks/output/folder";
import { clusterNames, editedClusters, readFolder, synthesize, type FleetPair } from "./fleets";
import { Project } from "./project";
import type { Stacks } from "./stacks";

/** The path of a fleet file, a synthesized folder or a CDKTF project's folder, or a fleet as a typed object. */
export type DiffSide = string | FleetInput;

/** What to compare with: another side, or the same path at a git commit, branch or tag. */
export type Baseline = DiffSide | { readonly ref: string };

export interface Sides {
  readonly before: Stacks;
  readonly after: Stacks;
  /** The fleets that the stacks come from, where both sides have one. */
  readonly fleets?: FleetPair;
  /** The new fleet file's warnings. */
  readonly warnings: readonly Problem[];
  readonly notes: readonly string[];
  /** Why nothing is known of the old side, when that is so. */
  readonly blindSpot?: string;
}

export interface Side {
  /** What a folder holds, or an app wrote. */
  readonly stacks?: Stacks;
  readonly source?: FleetSource;
  /** Whether the source's clusters count, where no stack stands for them. If not, it only names the edits. */
  readonly isSourceUsed?: boolean;
}

/** In a larger fleet, checking every cluster would take longer than all the rest, so only the edited ones are. */
const MOST_CHECKED = 100;

export function open(side: DiffSide, scratch: string): Side {
  if (typeof side !== "string") return { source: { data: side, folder: "." }, isSourceUsed: true };
  if (!isFolder(side)) return { source: readFleetFile(side), isSourceUsed: true };
  const project = Project.at(side);
  if (project === undefined) return { stacks: readFolder(side) };
  return {
    stacks: runApp(project, scratch),
    source: attempt(() => readFleetFile(join(side, project.likelyFleet))).result,
  };
}

export function runApp(project: Project, scratch: string): Stacks {
  const outdir = join(mkdtempSync(join(scratch, "app-")), "out");
  project.synthesize(outdir);
  return readFolder(outdir, "CDKTF_OUTDIR");
}

/** An old side that is wrong. With `--base`, it is no reason to stop. */
export class BrokenBase extends KeelsonError {}

export function compare(old: Side, fresh: Side, scratch: string, { ignoresRules = false } = {}): Sides {
  const pair = old.source && fresh.source && { old: old.source, fresh: fresh.source };
  const edited = pair && editedClusters(pair.old, pair.fresh);
  const areBothUsed = old.isSourceUsed === true && fresh.isSourceUsed === true;
  const written = new Set([old, fresh].flatMap(({ stacks }) => [...(stacks?.keys() ?? [])].map(clusterOfStack)));
  const isCompared = (name: string): boolean => !areBothUsed || (edited?.has(name) === true && !written.has(name));

  const stacksOf = ({ stacks, source, isSourceUsed }: Side, isOld: boolean): [Stacks, readonly Problem[]] => {
    if (!source || !isSourceUsed) return [stacks ?? new Map(), []];
    const only = clusterNames(source).filter(isCompared);
    const isWholeChecked = !isOld && clusterNames(source).length <= MOST_CHECKED;
    const { fleet, problems } = reviewFleet(source, isWholeChecked ? {} : { only });
    const isFatal = ({ rule }: Problem): boolean => !(isOld && ignoresRules) || /^(schema|profile|file)\//.test(rule);
    if (fleet === undefined || problems.filter(isError).some(isFatal))
      throw new (isOld ? BrokenBase : KeelsonError)(problems);
    try {
      return [
        new Map([
          ...synthesize({ ...fleet, clusters: fleet.clusters.filter(({ name }) => isCompared(name)) }, scratch),
          ...(stacks ?? []),
        ]),
        problems,
      ];
    } catch (error) {
      // What a rule refuses may break a construct in any way.
      if (isOld && problems.some(isError)) throw new BrokenBase(problems);
      throw isOld && error instanceof KeelsonError ? new BrokenBase(error.problems) : error;
    }
  };
  const [after, warnings] = stacksOf(fresh, false);
  const [before] = stacksOf(old, true);
  const fleets = pair && edited && { ...pair, edited, isWhole: areBothUsed && written.size === 0 };
  return { before, after, fleets, warnings, notes: [] };
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** The result of some work, or the refusal that it ends in. */
export function attempt<Result>(work: () => Result, Refusal = KeelsonError): { result?: Result; error?: KeelsonError } {
  try {
    return { result: work() };
  } catch (error) {
    if (error instanceof Refusal) return { error };
    throw error;
  }
}
