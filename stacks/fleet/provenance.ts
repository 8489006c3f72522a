// Finds where in the file a merged value came from.
import { valueAt } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { Problem } from "../../constructs/core/problem";
import { withFormsNamed } from "./forms";
import type { Layer } from "./profiles";
import type { FleetSource } from "./read/source";

/** Gives problems their file and line. Their paths start at the top of the file. */
export function located(source: FleetSource, problems: readonly Problem[]): Problem[] {
  return problems.map((problem) => ({ ...problem, file: source.file, line: source.locate?.(problem.path).line }));
}

/** The same for a cluster's problems, whose paths start at the cluster. An inherited value gets its profile's line. */
export function locatedInLayers(
  source: FleetSource,
  layers: readonly Layer[],
  problems: readonly Problem[],
  inAnotherFile?: (path: Path) => Pick<Problem, "file" | "line"> | undefined,
): Problem[] {
  const cluster = layers.at(-1)?.at ?? [];
  return problems.map((problem) => ({
    ...problem,
    message: withFormsNamed(problem.message),
    fix: withFormsNamed(problem.fix),
    path: [...cluster, ...problem.path],
    file: source.file,
    line: source.locate?.(origin(layers, problem.path)).line,
    ...inAnotherFile?.(problem.path),
  }));
}

/** The path in the file of a merged value, or of its nearest parent when no layer holds it. */
export function origin(layers: readonly Layer[], path: Path): Path {
  for (let depth = path.length; depth >= 0; depth--) {
    const part = path.slice(0, depth);
    // Lists replace, so only the strongest layer that has the list can hold anything inside it.
    const firstIndex = part.findIndex((step) => typeof step === "number");
    const owned = firstIndex < 0 ? part : part.slice(0, firstIndex);
    const layer = layers.findLast(({ settings }) => valueAt(settings, owned) !== undefined);
    if (layer) return [...layer.at, ...part];
  }
  return path;
}
