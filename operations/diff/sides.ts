// Turns the two sides of a comparison into stacks. Of two fleet files, only the clusters that an edit reaches are synthesized.
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, normalize, resolve } from "node:path";
import { byPosition, differences, isSame, listAt, mapAt, walk, type Splitter } from "../../constructs/core/differences";
import { getOrInsert, groupBy, isMap, valueAt, withValue } from "../../constructs/core/maps";
import { attempt, isError, KeelsonError, type Path, type Problem } from "../../constructs/core/problem";
import { readSynthesized } from "../../constructs/terraform/read/folder";
import { checkFleetWithErrors, isMalformed, localPathsOf, type Fleet } from "../../stacks/fleet/check";
import { stackPrefixOf } from "../../stacks/fleet/cluster-kind";
import type { FleetInput } from "../../stacks/fleet/input";
import { layersIn } from "../../stacks/fleet/profiles";
import { isSetting, readFleet, readFleetFile, type FleetSource } from "../../stacks/fleet/source";
import { clusterOfStack } from "../../stacks/output/folder";
import { CdktfProject } from "./project";
import type { Stacks } from "./stacks";
import { withAssets } from "./terraform/documents";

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

export interface OpenedSide {
  /** What a folder holds, or an app wrote. */
  readonly stacks?: Stacks;
  readonly source?: FleetSource;
  /** Whether the source's clusters count, where no stack stands for them. If not, it only names the edits. */
  readonly isSourceUsed?: boolean;
}

/** In a larger fleet, checking every cluster would take longer than all the rest, so only the edited ones are. */
const MOST_CHECKED = 100;

export function open(side: DiffSide, scratch: string): OpenedSide {
  if (typeof side !== "string") return { source: readFleet(side), isSourceUsed: true };
  if (!isFolder(side)) return { source: readFleetFile(side), isSourceUsed: true };
  const project = CdktfProject.at(side);
  if (project === undefined) return { stacks: readFolder(side) };
  return {
    stacks: runApp(project, scratch),
    source: attempt(() => readFleetFile(join(side, project.likelyFleet))).result,
  };
}

export function runApp(project: CdktfProject, scratch: string): Stacks {
  const outdir = join(mkdtempSync(join(scratch, "app-")), "out");
  project.synthesize(outdir);
  return readFolder(outdir, "CDKTF_OUTDIR");
}

/** An old side that is wrong. With `--base`, it is no reason to stop. */
export class BrokenBase extends KeelsonError {}

export function compareSides(
  given: OpenedSide,
  fresh: OpenedSide,
  scratch: string,
  { ignoresRules = false } = {},
): Sides {
  const rules = given.source && fresh.source && changeOfRules(given.source, fresh.source);
  const earlier = given.source && withoutRules(given.source);
  const old = { ...given, source: earlier && fresh.source ? underNewKeys(earlier, fresh.source) : earlier };
  const pair = old.source && fresh.source && { old: old.source, fresh: withoutRules(fresh.source) };
  const edited = pair && editedClusters(pair.old, pair.fresh);
  const areBothUsed = old.isSourceUsed === true && fresh.isSourceUsed === true;
  const keyOf = pair ? keyOfStack(pair) : clusterOfStack;
  const written = new Set([old, fresh].flatMap(({ stacks }) => [...(stacks?.keys() ?? [])].map(keyOf)));
  const isCompared = (name: string): boolean => !areBothUsed || (edited?.has(name) === true && !written.has(name));

  const stacksOf = ({ stacks, source, isSourceUsed }: OpenedSide, isOld: boolean): [Stacks, readonly Problem[]] => {
    if (!source || !isSourceUsed) return [stacks ?? new Map(), []];
    const only = clusterNames(source).filter(isCompared);
    const isWholeChecked = !isOld && (rules !== undefined || clusterNames(source).length <= MOST_CHECKED);
    const options = { only: isWholeChecked ? undefined : only, render: !isOld };
    const { fleet, problems } = checkFleetWithErrors(source, options);
    const isFatal = (problem: Problem): boolean => !(isOld && ignoresRules) || isMalformed(problem);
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
  const fleets = pair && edited && { ...pair, edited, rules, isWhole: areBothUsed && written.size === 0 };
  return { before, after, fleets, warnings, notes: [] };
}

/** A project's own rules change no stack. They run once, on the new side, and are left out of every other check. */
function withoutRules(source: FleetSource): FleetSource {
  return isMap(source.data) ? { ...source, data: withValue(source.data, ["rules"], undefined) } : source;
}

/** The files that a fleet's own rules are made of, from its folder. */
export function ruleFilesOf(source?: FleetSource): string[] {
  if (source === undefined || valueAt(source.data, ["rules"]) === undefined) return [];
  return (require("../../stacks/fleet/rule-modules") as typeof import("../../stacks/fleet/rule-modules")).ruleFiles(
    source,
  );
}

/** Only the new side's files are compared. If a module's imports have changed, so has the module itself. */
function changeOfRules(old: FleetSource, fresh: FleetSource): FleetPair["rules"] {
  const [before = [], after = []] = [old, fresh].map(({ data }) =>
    listAt(data, "rules").map((one) => normalize(String(one))),
  );
  const files = ruleFilesOf(fresh).filter(
    (file) => hashOf(resolve(old.folder, file)) !== hashOf(resolve(fresh.folder, file)),
  );
  const isListSame = isSame(before.toSorted(), after.toSorted());
  return isListSame && files.length === 0 ? undefined : { files, ...(!isListSame && { before, after }) };
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** What differs for one cluster. */
export interface ClusterEdits {
  /** The paths in the file that were edited, in the cluster, its profiles or the settings of the whole fleet. */
  readonly paths: readonly Path[];
  /** Whether a file that it names, such as a chart or values, has other content. */
  readonly hasOtherFiles: boolean;
}

export interface FleetPair {
  readonly old: FleetSource;
  readonly fresh: FleetSource;
  readonly edited: ReadonlyMap<string, ClusterEdits>;
  /** Where the project's own rules differ: the files with other content, and the lists if those do. */
  readonly rules?: { readonly files: readonly string[]; readonly before?: unknown; readonly after?: unknown };
  /** Whether the files are all that the stacks come from, so that no app's code can be the cause of a change. */
  readonly isWhole: boolean;
}

const MOST_FILES = 20_000;

export function clusterNames({ data }: FleetSource): string[] {
  return Object.keys(mapAt(data, "clusters"));
}

/** The key of each cluster, by what its stacks are named after. */
function keysByPrefix({ data }: FleetSource): Map<string, string> {
  return new Map(Object.entries(mapAt(data, "clusters")).map(([name, spec]) => [stackPrefixOf({ name, spec }), name]));
}

/** Gives the key of a stack's cluster. */
export function keyOfStack({ old, fresh }: Pick<FleetPair, "old" | "fresh">): (stack: string) => string | undefined {
  const keys = new Map([old, fresh].flatMap((source) => [...keysByPrefix(source)]));
  return (stack) => keys.get(clusterOfStack(stack) ?? "");
}

/** The old fleet with each renamed cluster under its new key, so that the cluster's other edits can be compared. */
function underNewKeys(old: FleetSource, fresh: FleetSource): FleetSource {
  const [now, clusters] = [keysByPrefix(fresh), { ...mapAt(old.data, "clusters") }];
  const formerKeys = new Map<unknown, string>();
  for (const [stackName, former] of keysByPrefix(old)) {
    const key = now.get(stackName);
    if (key === undefined || Object.hasOwn(clusters, key) || !isMap(clusters[former])) continue;
    const hasName = layersIn(old.data, former).some(({ settings }) => settings.name !== undefined);
    clusters[key] = { ...(!hasName && { name: former }), stackName, ...clusters[former] };
    Reflect.deleteProperty(clusters, former);
    formerKeys.set(key, former);
  }
  if (formerKeys.size === 0) return old;
  const asWritten = (path: Path): Path =>
    path[0] === "clusters" && formerKeys.has(path[1]) ? path.with(1, String(formerKeys.get(path[1]))) : path;
  return {
    ...old,
    data: { ...mapAt(old.data), clusters },
    locate: (path) => old.locate?.(asWritten(path)) ?? {},
    spelling: (path) => old.spelling?.(asWritten(path)),
  };
}

/** The clusters for which anything differs. The others need no synth. */
function editedClusters(old: FleetSource, fresh: FleetSource): Map<string, ClusterEdits> {
  const byOwner = groupBy(editsBetween(old, fresh), ([section, name]) =>
    section === "clusters" || section === "profiles" ? `${section} ${name}` : "",
  );
  const fingerprints = resolve(old.folder) === resolve(fresh.folder) ? [] : [old, fresh].map(fingerprinter);
  const edited = new Map<string, ClusterEdits>();
  for (const name of new Set([...clusterNames(old), ...clusterNames(fresh)])) {
    const layers = [old, fresh].flatMap((source) => layersIn(source.data, name));
    const owners = new Set(["", ...layers.map(({ at }) => at.join(" "))]);
    const isOnBothSides = [old, fresh].every(({ data }) => valueAt(data, ["clusters", name]) !== undefined);
    const paths = isOnBothSides ? [...owners].flatMap((owner) => byOwner.get(owner) ?? []) : [["clusters", name]];
    const [before, after] = fingerprints.map((of) => of(name));
    const hasOtherFiles = [...(after ?? [])].some(([file, hash]) => before?.has(file) && before.get(file) !== hash);
    if (paths.length > 0 || hasOtherFiles) edited.set(name, { paths, hasOtherFiles });
  }
  return edited;
}

function editsBetween(old: FleetSource, fresh: FleetSource): Path[] {
  const split: Splitter = (pair) => {
    const { steps, before, after } = pair;
    // What an anchor under `x-…` holds shows wherever it is used.
    if (!isSetting(String(steps[0]))) return [];
    if (/^(clusters|profiles)$/.test(steps.join()))
      return byPosition({ steps, before: mapAt(before), after: mapAt(after) });
    const parts = byPosition(pair);
    if (isMap(before) || parts?.every((item) => isMap(item.before) && isMap(item.after))) return parts;
    if (parts) return parts.every((item) => walk(item, split).length === 0) ? [] : undefined;
    // An unquoted 1.30 is the number 1.3, and counts as it was typed.
    const isRespelt = typeof after === "number" && old.spelling?.(steps as Path) !== fresh.spelling?.(steps as Path);
    return isSame(before, after) && !isRespelt ? [] : undefined;
  };
  return differences(old.data, fresh.data, split).map(({ steps }) => steps as Path);
}

/** Gives, for a cluster, a hash of each file and folder that it names. */
function fingerprinter(source: FleetSource): (name: string) => Map<string, string> {
  const byFile = new Map<string, string>();
  const hashed = (file: string): string => getOrInsert(byFile, file, () => hashOf(resolve(source.folder, file)));
  return (name) => new Map(localPathsOf(source, name).map((file) => [file, hashed(file)]));
}

/** What cannot be read, or is endless, counts as changed, so that the check says what is wrong with it. */
function hashOf(start: string): string {
  const [hash, paths] = [createHash("sha256"), [start]];
  try {
    for (const path of paths) {
      if (paths.length > MOST_FILES) return `endless ${start}`;
      const stats = statSync(path);
      hash.update(`${path.slice(start.length)}\0${stats.isFile() ? stats.size : ""}\0`);
      if (stats.isFile()) hash.update(readFileSync(path));
      for (const name of stats.isDirectory() ? readdirSync(path).sort() : []) paths.push(join(path, name));
    }
    return hash.digest("hex");
  } catch {
    return `unreadable ${start}`;
  }
}

/** Writes a fleet's checked clusters into a new folder below `scratch`, and reads them back. */
export function synthesize(fleet: Fleet, scratch: string): Stacks {
  if (fleet.clusters.length === 0) return new Map();
  const { writeFleet } =
    require("../../stacks/output/write.construct") as typeof import("../../stacks/output/write.construct");
  const outdir = join(mkdtempSync(join(scratch, "synth-")), "out");
  writeFleet(fleet, outdir);
  return readFolder(outdir);
}

export function readFolder(folder: string, label?: string): Stacks {
  const rules = { notSynthesized: "diff/not-synthesized", notTerraform: "diff/not-terraform" };
  return new Map(readSynthesized(folder, { rules, label }).map((stack) => [stack.name, withAssets(stack)]));
}
