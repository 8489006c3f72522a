// Reads workloads from files, folders and standard input.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { KeelsonError, nameOfInput, readInput, refusal, valueAt, type Path, type Problem } from "../../constructs/core";
import { attempt } from "../../constructs/core/problem";
import { parseYamlDocuments } from "../../constructs/core/yaml";
import { isKustomization, objectPaths } from "../../constructs/kubernetes/files";
import { findWorkloads, type Workload } from "../../constructs/kubernetes/scheduling/workloads";
import type { FleetSource } from "../../stacks/fleet/source";

export interface FoundWorkload extends Workload {
  readonly file?: string;
  readonly line?: number;
}

interface Found {
  readonly object: unknown;
  readonly source: FleetSource;
  readonly path: Path;
}

/** By rule, what to do about a file of workloads, where the reader's own advice is for fleet files. */
const FIXES: Readonly<Record<string, string>> = {
  "file/too-large": "Leave out CRDs and other objects that run no pods, or split it into several files.",
  "file/unreadable": "Check the path.",
};

/** Every object that runs pods. `-` is standard input. Throws `KeelsonError` for anything that cannot be read. */
export function readWorkloads(paths: readonly string[]): FoundWorkload[] {
  const problems: Problem[] = [];
  const found = [...new Set(paths.flatMap(filesAt))].flatMap((file) => {
    const { result: sources = [], error } = attempt(() => documentsOf(file));
    problems.push(...(error?.problems ?? []));
    return sources.flatMap((source) =>
      objectPaths(source.data).map((path): Found => ({ object: valueAt(source.data, path), source, path })),
    );
  });

  // `kubectl get all` lists a Deployment, its ReplicaSets and their pods.
  const uids = new Set(found.map(({ object }) => valueAt(object, ["metadata", "uid"])));
  const isOwned = ({ object }: Found): boolean => {
    const owner = valueAt(object, ["metadata", "ownerReferences", 0, "uid"]);
    return owner !== undefined && uids.has(owner);
  };
  const given = found.filter((one) => !isOwned(one));
  const placeOf = ([index, ...within]: Path): Pick<FoundWorkload, "file" | "line"> => {
    const { source, path } = given[Number(index)] as Found;
    return { file: source.file, line: source.locate?.([...path, ...within]).line };
  };
  const read = findWorkloads(given.map(({ object }) => object));
  problems.push(...read.problems.map((one) => ({ ...one, ...placeOf(one.path), path: one.path.slice(1) })));
  const workloads = read.workloads.map(({ workload, index, path }) =>
    Object.assign(workload, placeOf([index, ...(workload.part ? path : [])])),
  );
  if (problems.length > 0) throw new KeelsonError(problems);
  if (workloads.length > 0) return workloads;
  throw refusal(
    "capacity/no-workloads",
    "There is no Deployment, StatefulSet, Job or other object that runs pods here.",
    'Name Kubernetes manifests, or pipe in the output of "helm template", "kustomize build" or "kubectl get -o yaml" with "-".',
    { file: paths.map(nameOfInput).join(", ") },
  );
}

/** A folder's YAML and JSON files. Links to folders are not followed, so no cycle can trap the walk. */
function filesAt(path: string): string[] {
  if (path === "-" || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .filter((entry) => entry.isDirectory() || /\.(ya?ml|json)$/i.test(entry.name))
    .map((entry) => ({ entry, file: join(path, entry.name) }))
    .sort((a, b) => (a.file < b.file ? -1 : 1))
    .flatMap(({ entry, file }) => (entry.isDirectory() ? filesAt(file) : [file]));
}

function documentsOf(file: string): FleetSource[] {
  let bytes: Buffer | undefined;
  try {
    bytes = readInput(file);
    const sources = parseYamlDocuments(bytes, nameOfInput(file), "kubernetes");
    if (!sources.some(isKustomization)) return sources;
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const template = bytes?.includes("{{")
      ? 'This looks like a template. Pipe in the output of "helm template" with "-".'
      : undefined;
    throw new KeelsonError(error.problems.map((one) => ({ ...one, fix: FIXES[one.rule] ?? template ?? one.fix })));
  }
  const message = "A Kustomization's patches may change where pods run, and Keelson does not apply them.";
  throw refusal("capacity/kustomization", message, 'Pipe in the output of "kustomize build" with "-".', {
    file: nameOfInput(file),
  });
}
