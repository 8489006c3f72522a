// YAML guesses a value's type from its looks. Where the schema says what the type is, the schema wins.
import { valueAt } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { Problem } from "../../constructs/core/problem";
import { typesExpectedBy } from "../../constructs/core/parse";
import { retyped } from "./forms";
import type { Layer } from "./profiles";
import { origin } from "./provenance";
import { NO, YES } from "./read/compose";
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
  const mends = first.problems.flatMap((problem): [Path, unknown][] => {
    const types = typesExpectedBy(problem);
    if (types.length === 0) return [];
    const given = valueAt(input, problem.path);
    const value =
      retyped(given, types) ??
      (source.spelling && reading(given, source.spelling(origin(layers, problem.path)), types));
    return value === undefined ? [] : [[problem.path, value]];
  });
  if (mends.length === 0) return first;

  // Through JSON, because aliases share their values and a mend is for one place only.
  const mended: unknown = JSON.parse(JSON.stringify(input));
  for (const [path, value] of mends)
    Reflect.set(valueAt(mended, path.slice(0, -1)) as object, path.at(-1) ?? "", value);
  return parse(mended);
}

function reading(value: unknown, spelling: string | undefined, types: readonly string[]): unknown {
  if (typeof value !== "string") return types.includes("string") ? spelling : undefined;
  if (types.includes("number") && /^-?(0|[1-9]\d{0,14})$/.test(value)) return Number(value);
  if (!types.includes("boolean")) return undefined;
  if (value === "true" || YES.test(value)) return true;
  return value === "false" || NO.test(value) ? false : undefined;
}
