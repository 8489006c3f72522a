// YAML guesses a value's type from its looks. Where the schema says what the type is, the schema wins.
import { valueAt, mapLeaves } from "../../constructs/core/maps";
import { formatPath } from "../../constructs/core/path";
import type { Problem } from "../../constructs/core/problem";
import { typesExpectedBy } from "../../constructs/core/parse";
import { retyped } from "./forms";
import type { Layer } from "./profiles";
import { origin } from "./provenance";
import { NO, YES } from "../../constructs/core/yaml";
import type { FleetSource } from "./read/source";

/**
 * Parses, and parses again where a value has only one reading as the type it should have. So `1.30` is not 1.3, an
 * account ID keeps its leading zeros, and `"3"` counts three.
 */
export function withSpellings<Result extends { readonly problems: readonly Problem[] }>(
  source: FleetSource,
  layers: readonly Layer[],
  input: unknown,
  parse: (input: unknown) => Result,
): Result {
  const first = parse(input);
  const mends = first.problems.flatMap((problem): [string, unknown][] => {
    const types = typesExpectedBy(problem);
    if (types.length === 0) return [];
    const given = valueAt(input, problem.path);
    const value =
      retyped(given, types) ??
      (source.spelling && reading(given, source.spelling(origin(layers, problem.path)), types));
    return value === undefined ? [] : [[formatPath(problem.path), value]];
  });
  if (mends.length === 0) return first;
  const byPath = new Map(mends);
  return parse(mapLeaves(input, (leaf, path) => byPath.get(formatPath(path)) ?? leaf));
}

function reading(value: unknown, spelling: string | undefined, types: readonly string[]): unknown {
  if (typeof value !== "string") return types.includes("string") ? spelling : undefined;
  if (types.includes("number") && /^-?(0|[1-9]\d{0,14})$/.test(value)) return Number(value);
  if (!types.includes("boolean")) return undefined;
  if (value === "true" || YES.test(value)) return true;
  return value === "false" || NO.test(value) ? false : undefined;
}
