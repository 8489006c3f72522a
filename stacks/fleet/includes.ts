// `valuesFiles` and manifests' `files`. Their content takes their place before any schema or rule sees the settings.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as z from "zod";
import { literalName } from "../../constructs/core/fields";
import { listFolder } from "../../constructs/core/local-folder";
import { isMap, mapsAt, valueAt, withValueAt, type AnyMap } from "../../constructs/core/maps";
import { parseSpec } from "../../constructs/core/parse";
import { startsWith, type Path } from "../../constructs/core/path";
import { KeelsonError, under, type Problem } from "../../constructs/core/problem";
import { quote } from "../../constructs/core/wording";
import type { Forms } from "./forms";
import { mergeAt } from "./profiles";
import type { Expansion } from "./expansion";
import { readBytes } from "../../constructs/core/files";
import type { FleetSource } from "./read/source";
import { parseYamlDocuments } from "../../constructs/core/yaml";

const paths = z.array(literalName(/^(?!.*TfToken\[).+$/, "a path", "Write a path from the fleet file's folder."));

export const valuesFilesShape = {
  /** Helm values files, from the fleet file's folder. Later files win, and `values` wins over all. */
  valuesFiles: paths.optional(),
};

export const filesShape = {
  /** YAML or JSON files, or folders of them, from the fleet file's folder. With these, `objects` may be left out. */
  files: paths.optional(),
};

const HOLDERS = {
  karpenter: "valuesFiles",
  "addons.*": "valuesFiles",
  "releases.*": "valuesFiles",
  "manifests.*": "files",
} as const;

/** A list of paths in a cluster's settings. */
interface FileList {
  readonly at: Path;
  readonly key: "valuesFiles" | "files";
  readonly holder: AnyMap;
  readonly names: readonly string[];
  readonly problems: readonly Problem[];
}

export function fileListsIn(settings: AnyMap, forms: Forms): FileList[] {
  return Object.entries(HOLDERS).flatMap(([pattern, key]) =>
    mapsAt(settings, pattern)
      .filter(({ map }) => map[key] !== undefined)
      .map(({ path: at, map: holder }) => {
        const { spec, problems } = parseSpec(paths, forms.mark(holder[key], [...at, key]));
        return { at, key, holder, names: problems.length > 0 ? [] : spec, problems: under([...at, key], problems) };
      }),
  );
}

/** A value from a file, and where in its document it stands. */
interface Piece {
  readonly source: FleetSource;
  readonly from: Path;
  readonly value: unknown;
}

export interface Included {
  readonly settings: AnyMap;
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
    private readonly expansion: Expansion,
  ) {}

  into(cluster: AnyMap, forms: Forms): Included {
    const problems: Problem[] = [];
    const placed: (Piece & { readonly at: Path })[] = [];
    let settings = cluster;
    for (const list of fileListsIn(cluster, forms)) {
      const { at, key } = list;
      const { [key]: _, ...holder } = list.holder;
      const sources = list.names.flatMap((name, index) => this.read(name, [...at, key, index], problems));
      problems.push(...list.problems);
      if (key === "files") {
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
      settings = withValueAt(settings, at, holder) as AnyMap;
    }
    const locate: Included["locate"] = (path) => {
      const piece = placed.findLast(({ at, value }) => {
        if (!startsWith(path, at)) return false;
        if (at.at(-1) !== "values") return true;
        const firstIndex = path.findIndex((step) => typeof step === "number");
        const owned = firstIndex < 0 ? path : path.slice(0, firstIndex);
        return valueAt(cluster, owned) === undefined && valueAt(value, owned.slice(at.length)) !== undefined;
      });
      const { line } = piece?.source.locate?.([...piece.from, ...path.slice(piece.at.length)]) ?? {};
      return piece && { file: piece.source.file, line };
    };
    return { settings, problems, locate };
  }

  /** The documents of a file, or for manifests of all files in a folder. */
  private read(name: string, path: Path, problems: Problem[]): FleetSource[] {
    const refuse = (message: string, fix: string): [] => {
      problems.push({ rule: "file/unreadable", severity: "error", path, message, fix });
      return [];
    };
    const root = isAbsolute(name) ? name : join(this.folder, name);
    if (!existsSync(root)) {
      const fix = /^https?:/.test(name)
        ? "Download it into the project: synth makes no network call."
        : "Correct the path. It starts at the fleet file's folder, and takes no wildcard.";
      return refuse(`There is no file ${quote(name)}.`, fix);
    }
    const { files, faults } = listFolder(root, (entry) => entry.startsWith("."));
    if (faults.length > 0) return refuse(`In ${quote(name)}, ${faults[0]}.`, "Mend that entry, or remove it.");
    if (files[0] !== "" && path.at(-2) === "valuesFiles")
      return refuse(`${quote(name)} is not a file.`, "Name each values file.");
    const wanted = files.filter((file) => file === "" || isManifestFile(file));
    if (wanted.length === 0) return refuse(`${quote(name)} holds no .yaml, .yml or .json file.`, "Correct the path.");
    const before = problems.length;
    const sources = wanted.flatMap((file) => {
      const documents = this.parse(join(root, file));
      if (documents instanceof KeelsonError) {
        problems.push(...documents.problems);
        return [];
      }
      for (const { data } of documents) this.expansion.count(data);
      return documents;
    });
    if (sources.length > 0 || problems.length > before || path.at(-2) === "valuesFiles") return sources;
    // What a failed download leaves would uninstall the objects that the file held before.
    return refuse(`${quote(name)} holds no object.`, "Restore its content, or take it out of the list.");
  }

  private parse(file: string): FleetSource[] | KeelsonError {
    let documents = this.documents.get(file);
    if (documents !== undefined) return documents;
    let size = 0;
    try {
      const bytes = readBytes(file);
      size = bytes.length;
      documents = parseYamlDocuments(bytes, file, "kubernetes");
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      documents = error;
    }
    this.expansion.countFile(file, size, documents instanceof KeelsonError ? [] : documents);
    this.documents.set(file, documents);
    return documents;
  }
}

/** Upstream's folders often hold a kustomization beside the objects that it lists. */
function isManifestFile(file: string): boolean {
  return /\.(ya?ml|json)$/i.test(file) && !/(^|\/)kustomization\.ya?ml$/.test(file);
}

/** As for kubectl, a List stands for its items, and an empty key of `metadata` for none. */
function objectsIn(source: FleetSource): Piece[] {
  const { data } = source;
  const items = isMap(data) && String(data.kind).endsWith("List") && Array.isArray(data.items) ? data.items : undefined;
  return (items ?? [data]).map((object: unknown, index) => {
    const metadata = valueAt(object, ["metadata"]);
    const given = isMap(metadata) && Object.fromEntries(Object.entries(metadata).filter(([, item]) => item !== null));
    return {
      source,
      from: items ? ["items", index] : [],
      value: given ? withValueAt(object, ["metadata"], given) : object,
    };
  });
}

function notValues({ file, locate }: FleetSource): Problem {
  const [message, fix] = [
    "A values file holds a map, and this is none.",
    'Write keys and values, such as "replicas: 2".',
  ];
  return { rule: "schema/wrong-type", severity: "error", path: [], message, fix, file, line: locate?.([]).line };
}
