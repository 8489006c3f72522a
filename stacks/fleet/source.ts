// Reads a fleet: its file, and the files that it includes, as one document.
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import * as z from "zod";
import { listAt, mapAt } from "../../constructs/core/differences";
import { LIMITS, readBytes } from "../../constructs/core/files";
import { listFolder, repositoryOf } from "../../constructs/core/local-folder";
import { isMap, mapsAt, valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import { parseSpec } from "../../constructs/core/parse";
import { attempt, KeelsonError, refusal, type Path, type Problem } from "../../constructs/core/problem";
import { listOf, nearest, quote } from "../../constructs/core/wording";
import { parseYamlDocuments, type YamlDocument } from "../../constructs/core/yaml";
import { formOf } from "./intrinsics";
import { fleetSettingsSchema } from "./settings";

/** A fleet's data as it was read, before profiles and defaults. */
export interface FleetSource {
  readonly data: unknown;
  /** The file's name as the user gave it. Absent for a typed object. */
  readonly file?: string;
  /** The folder that local paths in `data` start from, whichever file they were written in. */
  readonly folder: string;
  /** The files that it includes. */
  readonly parts?: readonly YamlDocument[];
  /** Where a value stands, or its nearest parent when the file lacks it. Without `file`, it is the fleet's own. */
  locate?(path: Path): { readonly file?: string; readonly line?: number };
  /** An unquoted value as it was typed: `1.30`, not 1.3. */
  spelling?(path: Path): string | undefined;
}

type Reader = (file: string) => Buffer;

/** The keys whose lists name files. */
export const FILE_LISTS = {
  karpenter: "valuesFiles",
  "addons.*": "valuesFiles",
  "releases.*": "valuesFiles",
  "manifests.*": "files",
  "terraform.*": "files",
} as const;
/** The keys that name a folder when they start with `./` or `../`. */
const FOLDER_KEYS = { "releases.*": "chart", "terraform.*.module.*": "source" };

const named = z.looseObject({}).optional();
const sections = z.looseObject({ profiles: named, clusters: named, variables: named });
/** The keys that an included file adds to. */
const SECTIONS = Object.keys(sections.shape);
const rootSchema = sections.extend({ include: fleetSettingsSchema.shape.include });
const partSchema = sections.extend({ version: fleetSettingsSchema.shape.version.optional() });

/** A key such as `x-defaults` is a place to define anchors, as in Compose files. */
export function isSetting(key: string): boolean {
  return !/^(x-|\.|\$schema$)/.test(key);
}

/** The file and line of a path from the top of the fleet. */
export function placeOf(source: FleetSource, path: Path): Pick<Problem, "file" | "line"> {
  return { file: source.file, ...source.locate?.(path) };
}

/** Gives problems their file and line. Their paths start at the top of the fleet. */
export function located(source: FleetSource, problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, ...placeOf(source, problem.path) }));
}

/** A fleet file, or the same data as a typed object, whose paths start at the working directory. */
export function readFleet(fleet: string | object): FleetSource {
  return typeof fleet === "string" ? readFleetFile(fleet) : withParts({ data: fleet, folder: "." }, readBytes);
}

export function readFleetFile(file: string, read: Reader = readBytes): FleetSource {
  return withParts(parseFleet(read(file), file), read);
}

/** Reads one file from memory, without what it includes. `file` names it in problems, and its folder is where local paths start. */
export function parseFleet(content: Buffer | string, file: string): YamlDocument {
  const [first, second] = parseYamlDocuments(content, file, "fleet");
  if (second !== undefined) {
    const message = "A second document starts here, and a fleet file is one.";
    throw refusal("file/several-documents", message, 'Put all clusters under one "clusters" key.', {
      file,
      line: second.locate([]).line,
    });
  }
  const size = { bytes: content.length, marks: 0, values: 0, characters: 0 };
  const empty = { data: undefined, file, folder: dirname(file), size };
  return first ?? { ...empty, locate: () => ({ line: 1 }), spelling: () => undefined };
}

/** The files and folders in which a fleet's `include` looks, from its folder. */
export function includeRoots({ data }: FleetSource): string[] {
  return listAt(data, "include").map((pattern) => split(String(pattern)).root);
}

function withParts(root: FleetSource & Partial<Pick<YamlDocument, "size">>, read: Reader): FleetSource {
  if (valueAt(root.data, ["include"]) === undefined) return root;
  const { spec, problems: malformed } = parseSpec(rootSchema, root.data);
  if (malformed.length > 0) throw new KeelsonError(located(root, malformed));

  const problems: Problem[] = [];
  const total = { bytes: 0, marks: 0, values: 0, characters: 0, ...root.size };
  const parts = includedFiles(root, spec.include ?? [], problems).flatMap((file) => {
    const { result: part, error } = attempt(() => parseFleet(read(file), file));
    if (part) addSize(total, part);
    const found = part ? located(part, checkPart(part)) : (error?.problems ?? []);
    problems.push(...found);
    return part && found.length === 0 ? [part] : [];
  });

  const { include, ...data } = root.data as AnyMap;
  const owners = new Map<string, FleetSource>();
  for (const section of SECTIONS) {
    const entries = [root, ...parts].flatMap((part) => {
      const folder = relative(root.folder, part.folder).replaceAll(sep, "/");
      return Object.entries(mapAt(part.data, section)).map(([name, value]) => {
        const first = owners.get(`${section} ${name}`);
        if (first) problems.push(definedTwice([section, name], first, part));
        owners.set(`${section} ${name}`, first ?? part);
        return [name, section === "variables" || folder === "" ? value : withPathsFrom(folder, value)];
      });
    });
    if (entries.length > 0 || section === "clusters") data[section] = Object.fromEntries(entries);
  }
  if (problems.length > 0) throw new KeelsonError(problems);

  const ownerOf = ([section, name]: Path): FleetSource => owners.get(`${section} ${name}`) ?? root;
  return {
    data,
    file: root.file,
    folder: root.folder,
    parts,
    locate: (path) => placeOf(ownerOf(path), path),
    spelling: (path) => ownerOf(path).spelling?.(path),
  };
}

/** A pattern as the folders before its first wildcard, and the rest. */
function split(pattern: string): { root: string; rest: string } {
  const names = pattern.replace(/^!/, "").split("/");
  const wild = names.findIndex((name) => /[*?[{]/.test(name));
  const root = names.slice(0, wild < 0 ? undefined : wild).join("/") || ".";
  return { root, rest: wild < 0 ? "" : names.slice(wild).join("/") };
}

/** In the order of the patterns, and of their names within one. Each file counts once, and the fleet's own not at all. */
function includedFiles(source: FleetSource, patterns: readonly string[], problems: Problem[]): string[] {
  const repository = source.file === undefined ? undefined : repositoryOf(source.folder);
  const own = source.file !== undefined && existsSync(source.file) ? realpathSync(source.file) : undefined;
  const files = new Map<string, string>();
  for (const [index, pattern] of patterns.entries()) {
    const refuse = (rule: string, message: string, fix: string): void => {
      problems.push(...located(source, [{ rule, severity: "error", path: ["include", index], message, fix }]));
    };
    const found = matching(source.folder, pattern).filter((file) => realpathSync(file) !== own);
    if (found.length === 0) {
      const fix = 'Correct it, or remove it. It starts at this file\'s folder, and reads like "teams/*.yaml".';
      refuse("include/no-match", `${quote(pattern)} matches no other file.`, fix);
    }
    for (const file of found) {
      if (pattern.startsWith("!")) files.delete(realpathSync(file));
      else if (listFolder(file, undefined, repository).outside.length === 0) files.set(realpathSync(file), file);
      else {
        const message = `${quote(file)} leads to a file that is not part of this git repository.`;
        refuse("file/outside-repository", message, "Copy it into the repository.");
      }
    }
  }
  return [...files.values()];
}

function matching(folder: string, pattern: string): string[] {
  const { root, rest } = split(pattern);
  const start = isAbsolute(root) ? root : join(folder, root);
  if (rest === "") return existsSync(start) && statSync(start).isFile() ? [start] : [];
  const { globSync } = require("tinyglobby") as typeof import("tinyglobby");
  const names = globSync(rest, { cwd: resolve(start), expandDirectories: false, ignore: "**/node_modules/**" });
  return names.sort().map((name) => join(start, name));
}

function addSize(total: Record<keyof YamlDocument["size"], number>, { file, size }: YamlDocument): void {
  for (const measure of ["bytes", "marks", "values", "characters"] as const) {
    if ((total[measure] += size[measure]) <= LIMITS[measure]) continue;
    const what = measure === "marks" ? "lines, keys and entries" : measure;
    throw refusal(
      "file/too-large",
      `With this one, the fleet's files pass ${LIMITS[measure]} ${what}, which is more than Keelson reads.`,
      "Move shared settings into profiles, or make several fleets of it.",
      { file },
    );
  }
}

/** An empty included file is valid, so that a team can create its file before it has a cluster. */
function checkPart({ data = {} }: FleetSource): Problem[] {
  const foreign = Object.keys(mapAt(data)).filter((key) => isSetting(key) && !Object.hasOwn(partSchema.shape, key));
  const fixFor = (key: string): string => {
    if (Object.hasOwn(fleetSettingsSchema.shape, key)) return "Move it to the file that includes this one.";
    const meant = nearest(key, SECTIONS);
    return meant ? `Did you mean ${quote(meant)}?` : 'If this file is no part of the fleet, add "!PATH" to "include".';
  };
  return [
    ...parseSpec(partSchema, data).problems,
    ...foreign.slice(0, 1).map((key): Problem => {
      const message = `An included file holds ${listOf(SECTIONS, "and")}, and this one has ${listOf(foreign.slice(0, 5), "and")}.`;
      return { rule: "schema/unknown-key", severity: "error", path: [key], message, fix: fixFor(key) };
    }),
  ];
}

function definedTwice(path: Path, first: FleetSource, second: FleetSource): Problem {
  const [earlier, later] = [first, second].map((one) => {
    const { file, line } = placeOf(one, path);
    return file === undefined ? "the fleet itself" : `${file}:${line}`;
  });
  const message = `${quote(path[1])} is defined in ${earlier} and in ${later}, and one of the two would be lost.`;
  const fix = "Rename one, or remove it.";
  return { rule: "include/defined-twice", severity: "error", path, message, fix, ...placeOf(second, path) };
}

/** Rewrites the local paths of a cluster or profile from a file in `folder`, so that they are relative to the fleet's folder. */
function withPathsFrom(folder: string, settings: unknown): unknown {
  const moved = (path: unknown, isRelative: RegExp): unknown => {
    const parts: unknown = formOf(path) === "$cluster" ? [path] : valueAt(path, ["$join"]);
    if (typeof path === "string") return isRelative.test(path) ? dotted(posix.join(folder, path)) : path;
    if (!Array.isArray(parts) || !isRelative.test(String(parts[0]))) return path;
    // The prefix is joined into the first part, so that the other parts keep the indexes by which their raw scalars are
    // found.
    return { $join: [{ $join: [dotted(`${folder}/`), parts[0]] }, ...(parts as unknown[]).slice(1)] };
  };
  const places = [...Object.entries(FILE_LISTS), ...Object.entries(FOLDER_KEYS)].flatMap(([pattern, key]) =>
    mapsAt(settings, pattern).map(({ path }): Path => [...path, key]),
  );
  return places.reduce((all, path) => {
    const value = valueAt(all, path);
    if (Array.isArray(value)) {
      const items = value.map((item) => moved(item, /^(?![/\\]|[A-Za-z]+:|$)/));
      return withValue(all, path, items);
    }
    return isMap(value) || typeof value === "string" ? withValue(all, path, moved(value, /^\.{1,2}(\/|$)/)) : all;
  }, settings);
}

function dotted(path: string): string {
  return /^\.{1,2}(\/|$)/.test(path) ? path : `./${path}`;
}
