// `valuesFiles`, and the `files` of manifests and of `terraform`. Their content takes their place before any schema or rule sees the settings.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import * as z from "zod";
import { listAt, mapAt } from "../../constructs/core/differences";
import { literalName } from "../../constructs/core/fields";
import { readBytes, LIMITS } from "../../constructs/core/files";
import { listFolder, holds } from "../../constructs/core/local-folder";
import { isMap, mapsAt, valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import { parseSpec } from "../../constructs/core/parse";
import {
  startsWith,
  KeelsonError,
  under,
  refusal,
  type Path,
  type Problem,
  type Severity,
} from "../../constructs/core/problem";
import { quote, listOf } from "../../constructs/core/wording";
import {
  isKustomization,
  KUSTOMIZATION_FILE,
  kustomizeChanges,
  objectPaths,
  parseKubernetesFile,
} from "../../constructs/kubernetes/files";
import type { TerraformSource } from "../../constructs/terraform/hcl/parse";
import type { Intrinsics } from "./intrinsics";
import { mergeAt } from "./profiles";
import { FILE_LISTS, placeOf, type FleetSource } from "./source";
import { blocksIn } from "./terraform";

const paths = z.array(literalName(/^.+$/, "a path", "Write a path from this file's folder."));

export const valuesFilesShape = {
  /** Helm values files, from this file's folder. Later files win, and `values` wins over all. */
  valuesFiles: paths.optional(),
};

export const filesShape = {
  /** YAML or JSON files, or folders of them, from this file's folder. With these, `objects` may be left out. */
  files: paths.optional(),
};

/** A list of paths in a cluster's settings. */
interface FileList {
  readonly at: Path;
  readonly key: "valuesFiles" | "files";
  readonly holder: AnyMap;
  readonly names: readonly string[];
  readonly problems: readonly Problem[];
}

export function fileListsIn(settings: AnyMap, intrinsics: Intrinsics): FileList[] {
  return Object.entries(FILE_LISTS).flatMap(([pattern, key]) =>
    mapsAt(settings, pattern)
      .filter(({ map }) => map[key] !== undefined)
      .map(({ path: at, map: holder }) => {
        const { spec, problems } = parseSpec(paths, intrinsics.mark(holder[key], [...at, key]));
        return { at, key, holder, names: problems.length > 0 ? [] : spec, problems: under([...at, key], problems) };
      }),
  );
}

/** A value from a file, and where in its document it stands. */
interface IncludedValue {
  readonly source: FleetSource;
  readonly from: Path;
  readonly value: unknown;
}

export interface Included {
  readonly settings: AnyMap;
  /** By the role of a stack. */
  readonly terraformFiles: Readonly<Record<string, readonly TerraformSource[]>>;
  /** Those without a file have paths that start at the cluster. */
  readonly problems: readonly Problem[];
  /** Where a value stands, if it came from one of the files. */
  readonly locate: (path: Path) => Pick<Problem, "file" | "line"> | undefined;
}

/** The files that a fleet names. Each is read once, however many clusters use it. */
export class Includes {
  private readonly documents = new Map<string, FleetSource[] | KeelsonError>();

  constructor(
    private readonly folder: string,
    private readonly budget: SizeBudget,
  ) {}

  into(cluster: AnyMap, intrinsics: Intrinsics): Included {
    const problems: Problem[] = [];
    const placed: (IncludedValue & { readonly at: Path })[] = [];
    const terraformFiles: Record<string, TerraformSource[]> = {};
    let settings = cluster;
    for (const list of fileListsIn(cluster, intrinsics)) {
      const { at, key } = list;
      const holder = withValue(list.holder, [key], undefined) as AnyMap;
      const sources = list.names.flatMap((name, index) => this.read(name, [...at, key, index], problems));
      problems.push(...list.problems);
      if (at[0] === "terraform") {
        terraformFiles[String(at[1])] = [...new Set(sources)].flatMap((source) => {
          for (const { from, to } of addBlocks(holder, source, problems))
            placed.push({ source, from, value: undefined, at: [...at, ...to] });
          return (source as TerraformDocument).terraform;
        });
      } else if (key === "files") {
        const own: unknown = holder.objects ?? [];
        const pieces = sources.flatMap(objectsIn);
        if (Array.isArray(own)) {
          pieces.forEach((piece, index) => placed.push({ ...piece, at: [...at, "objects", own.length + index] }));
          holder.objects = [...(own as unknown[]), ...pieces.map(({ value }) => value)];
        }
      } else {
        const path = [...at, "values"];
        const maps = sources.filter(({ data }) => isMap(data));
        problems.push(...sources.filter(({ data }) => !isMap(data)).map(notValues));
        for (const source of maps) placed.push({ source, from: [], value: source.data, at: path });
        const layers = [...maps.map(({ data }) => data), holder.values === undefined ? {} : holder.values];
        holder.values = layers.reduce((merged, layer) => mergeAt(merged, layer, path));
      }
      settings = withValue(settings, at, holder) as AnyMap;
    }
    const locate: Included["locate"] = (path) => {
      const piece = placed.findLast(({ at, value }) => {
        if (!startsWith(path, at)) return false;
        if (at.at(-1) !== "values" || at[0] === "terraform") return true;
        const firstIndex = path.findIndex((step) => typeof step === "number");
        const owned = firstIndex < 0 ? path : path.slice(0, firstIndex);
        return valueAt(cluster, owned) === undefined && valueAt(value, owned.slice(at.length)) !== undefined;
      });
      const { line } = piece?.source.locate?.([...piece.from, ...path.slice(piece.at.length)]) ?? {};
      return piece && { file: piece.source.file, line };
    };
    return { settings, terraformFiles, problems, locate };
  }

  /** The documents of a file, or for `files` of all files in a folder. */
  private read(name: string, path: Path, problems: Problem[]): FleetSource[] {
    const refuse = (message: string, fix: string): [] => {
      problems.push({ rule: "file/unreadable", severity: "error", path, message, fix });
      return [];
    };
    const root = isAbsolute(name) ? name : join(this.folder, name);
    if (!existsSync(root)) {
      const fix = /^https?:/.test(name)
        ? "Download it into the project: synth makes no network call."
        : "Correct the path. It starts at the folder of the file that holds it, and takes no wildcard.";
      return refuse(`There is no file ${quote(name)}.`, fix);
    }
    const { files, faults } = listFolder(root, (entry) => entry.startsWith("."));
    const isTerraform = path[0] === "terraform";
    if (faults.length > 0) return refuse(`In ${quote(name)}, ${faults[0]}.`, "Mend that entry, or remove it.");
    if (files[0] !== "" && path.at(-2) === "valuesFiles")
      return refuse(`${quote(name)} is not a file.`, "Name each values file.");
    // As for Terraform, a folder inside a folder of .tf files is another module.
    const wanted = files.filter((file) =>
      isTerraform
        ? /^[^/]+\.tf$/.test(file || basename(root))
        : file === "" || /\.(ya?ml|json)$/i.test(file) || KUSTOMIZATION_FILE.test(file),
    );
    if (wanted.length === 0)
      return refuse(
        `${quote(name)} holds no ${isTerraform ? ".tf" : ".yaml, .yml or .json"} file.`,
        "Correct the path.",
      );
    if (isTerraform && files.some((file) => /^[^/]+\.(tf\.json|tofu)$/.test(file)))
      return refuse(
        `${quote(name)} holds a .tf.json or .tofu file, which would be left out.`,
        "Write it as a .tf file.",
      );
    const paths = wanted.map((file) => join(root, file));
    return paths.flatMap((file) => {
      const documents = this.parse(file, isTerraform);
      if (documents instanceof KeelsonError) {
        problems.push(...documents.problems);
        return [];
      }
      for (const { data } of documents) this.budget.count(data);
      if (isTerraform) return documents;
      if (path.at(-2) === "valuesFiles") {
        // Helm takes it, but it is also what a failed download leaves.
        if (documents.length === 0 && readFileSync(file, "utf8").trim() === "") {
          const message = `${quote(name)} is empty, so any values that it held go back to the chart's defaults.`;
          problems.push({
            rule: "file/empty-values",
            severity: "warning",
            path,
            message,
            fix: 'Restore it, or write "{}" in it.',
          });
        }
        return documents;
      }
      // What a failed download leaves would uninstall the objects that the file held before.
      if (documents.length === 0) {
        const inside = file === join(root) ? name : `${name.replace(/\/$/, "")}/${relative(root, file)}`;
        return refuse(
          `${quote(inside)} holds no object.`,
          "Restore its content, or remove it if its objects are to go.",
        );
      }
      problems.push(...documents.filter(isKustomization).flatMap((one) => checkKustomization(one, paths)));
      return documents.filter((one) => !isKustomization(one));
    });
  }

  private parse(file: string, isTerraform: boolean): FleetSource[] | KeelsonError {
    const id = `${isTerraform} ${file}`;
    let documents = this.documents.get(id);
    if (documents !== undefined) return documents;
    let size = 0;
    try {
      const bytes = readBytes(file);
      size = bytes.length;
      documents = isTerraform ? [terraformDocument(bytes, file)] : parseKubernetesFile(bytes, file);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      documents = error;
    }
    this.budget.countFile(file, size, documents instanceof KeelsonError ? [] : documents);
    this.documents.set(id, documents);
    return documents;
  }
}

interface TerraformDocument extends FleetSource {
  readonly terraform: TerraformSource;
}

function terraformDocument(bytes: Buffer, file: string): TerraformDocument {
  const { parseCarried } =
    require("../../constructs/terraform/hcl/parse") as typeof import("../../constructs/terraform/hcl/parse");
  const terraform = parseCarried(bytes, file);
  const locate = (path: Path): { line?: number } => ({ line: terraform.lineOf(path) });
  return { terraform, data: terraform.json, file, folder: dirname(file), locate };
}

/** Adds a .tf file's blocks to those of a stack. Gives where each stands in the file, and among those. */
function addBlocks(
  blocks: AnyMap,
  { data, file, locate }: FleetSource,
  problems: Problem[],
): { from: Path; to: Path }[] {
  const refuse = (from: Path, rule: string, message: string, fix: string): [] => {
    problems.push({ rule, severity: "error", path: [], message, fix, file, line: locate?.(from).line });
    return [];
  };
  const add = (from: Path, to: Path): { from: Path; to: Path } => {
    Object.assign(blocks, withValue(blocks, to, valueAt(data, from)));
    return { from, to };
  };
  for (const key of Object.keys(mapAt(data, "terraform")).filter((one) => one !== "required_providers"))
    refuse(["terraform", key], "schema/unknown-key", `Keelson writes a stack's ${quote(key)}.`, "Remove it.");
  const named = [...blocksIn(data)].flatMap(([address, path]) => {
    if (path[0] === "variable")
      return refuse(path, "schema/unknown-key", "A fleet declares its variables.", 'Move it under "variables".');
    if (valueAt(blocks, path) === undefined) return add(path, path);
    return refuse(path, "include/defined-twice", `This stack has ${address} already.`, "Rename one, or remove it.");
  });
  const providers = Object.keys(mapAt(data, "provider")).map((name) => ["provider", name]);
  const listed = [["moved"], ["import"], ["removed"], ...providers].flatMap((path) =>
    listAt(valueAt(data, path)).map((_, index) => {
      const earlier = listAt(valueAt(blocks, path));
      Object.assign(blocks, withValue(blocks, path, earlier));
      return add([...path, index], [...path, earlier.length]);
    }),
  );
  return [...named, ...listed];
}

/** Keelson applies every file as it stands, so a Kustomization among them may only list the files of its folder. */
function checkKustomization({ data, file = "", folder, locate }: FleetSource, files: readonly string[]): Problem[] {
  const refuse = (path: Path, message: string, severity: Severity = "error"): Problem[] => {
    const fix = `Name its files one by one, or run "kubectl kustomize ${folder} > FILE" and name that file.`;
    return [{ rule: "file/kustomization", severity, path, message, fix, file, line: locate?.(path).line }];
  };
  const changes = kustomizeChanges(data);
  if (changes.length > 0) {
    const message = `This Kustomization changes its objects with ${listOf(changes, "and")}, which only Kustomize can apply.`;
    return refuse(changes.slice(0, 1), message);
  }
  const resources = listAt(data, "resources").map(String);
  const lists = (resource: string, other: string): boolean => holds(resolve(folder, resource), resolve(other));
  const missing = resources.findIndex((resource) => !files.some((other) => lists(resource, other)));
  if (missing >= 0)
    return refuse(
      ["resources", missing],
      `${quote(resources[missing])} is not among these files, so it would be left out.`,
    );
  const extra = files.find(
    (other) => other !== file && lists(".", other) && !resources.some((one) => lists(one, other)),
  );
  return extra
    ? refuse(["resources"], `${quote(extra)} is not listed here, and Keelson applies it all the same.`, "warning")
    : [];
}

/** As for kubectl, an empty key of `metadata` stands for none. */
function objectsIn(source: FleetSource): IncludedValue[] {
  return objectPaths(source.data).map((from) => {
    const object = valueAt(source.data, from);
    const metadata = valueAt(object, ["metadata"]);
    const given = isMap(metadata) && Object.fromEntries(Object.entries(metadata).filter(([, item]) => item !== null));
    return { source, from, value: given ? withValue(object, ["metadata"], given) : object };
  });
}

function notValues({ file, locate }: FleetSource): Problem {
  const [message, fix] = [
    "A values file holds a map, and this is none.",
    'Write keys and values, such as "replicas: 2".',
  ];
  return { rule: "schema/wrong-type", severity: "error", path: [], message, fix, file, line: locate?.([]).line };
}

interface Size {
  values: number;
  characters: number;
}

/** Counts what a fleet amounts to once each cluster has its own copy of its profiles and files, and stops at the limits. */
export class SizeBudget {
  private readonly total: Size = { values: 0, characters: 0 };
  private readonly read = { bytes: 0, values: 0 };
  private readonly sizes = new WeakMap<object, Size>();

  constructor(private readonly source: FleetSource) {}

  /** Counts settings that one more cluster takes. */
  count(settings: unknown): void {
    const size = this.sizeOf(settings);
    for (const measure of ["values", "characters"] as const) {
      if ((this.total[measure] += size[measure]) <= LIMITS.fleet[measure]) continue;
      throw refusal(
        "file/too-large",
        `With their profiles and files, the clusters expand to over ${LIMITS.fleet[measure]} ${measure}, which is more than Keelson handles.`,
        "Make several fleets of it, or move large values and objects into a chart.",
        { ...placeOf(this.source, ["clusters"]), path: ["clusters"] },
      );
    }
  }

  /** Counts a file that the fleet names, once. */
  countFile(file: string, bytes: number, documents: readonly FleetSource[]): void {
    this.read.bytes += bytes;
    for (const { data } of documents) this.read.values += this.sizeOf(data).values;
    if (this.read.bytes <= LIMITS.includedBytes && this.read.values <= LIMITS.values) return;
    throw refusal(
      "file/too-large",
      `With this one, the fleet's values files and manifests pass ${LIMITS.includedBytes / 1024 / 1024} MiB or ${LIMITS.values} values, which is more than Keelson reads.`,
      "Make several fleets of it, or move large objects into a chart.",
      { file },
    );
  }

  /** What aliases and profiles share is measured once. */
  private sizeOf(value: unknown): Size {
    if (typeof value !== "object" || value === null)
      return { values: 1, characters: typeof value === "string" ? value.length : 0 };
    let size = this.sizes.get(value);
    if (size !== undefined) return size;
    this.sizes.set(value, (size = { values: 1, characters: 0 }));
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const inner = this.sizeOf(item);
      size.values += inner.values;
      size.characters += inner.characters + (typeof key === "string" ? key.length : 0);
    }
    return size;
  }
}
