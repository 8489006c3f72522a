// YAML guesses a value's type from its looks. Where the schema says what the type is, the schema wins.
import type { Issue } from "../../constructs/core/fields";
import { valueAt, mapLeaves, isMap, mapValues, type AnyMap } from "../../constructs/core/maps";
import { typesExpectedBy } from "../../constructs/core/parse";
import { formatPath, type Path, type Problem } from "../../constructs/core/problem";
import { NO, YES } from "../../constructs/core/yaml";
import { isAlwaysText } from "../../constructs/kubernetes/helm/rules/not-text";
import { retyped } from "./intrinsics";
import { isInChartValues, origin, type Layer } from "./profiles";
import type { FleetSource } from "./source";

/**
 * Parses, and parses again where a value has only one reading as the type it should have. So `1.30` is not 1.3, an
 * account ID keeps its leading zeros, and `"3"` counts three.
 */
export function withRawScalars<Result extends { readonly problems: readonly Problem[] }>(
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

export const AMBIGUOUS_VALUE = {
  name: "file/ambiguous-value",
  severity: "error",
  summary: "An unquoted value in chart values or a manifest has two readings, such as `0644` or `no`.",
} as const;

export const TRAILING_ZERO = {
  name: "file/trailing-zero",
  severity: "warning",
  summary:
    "An unquoted value in chart values or a manifest, such as `1.30`, arrives as a number without its last zero.",
} as const;

const TEXT_KEY = /^(tag|version)$|[a-z](Tag|Version)$/;
const ACCOUNT_ID = /^0\d{11}$/;

/** Makes text of the values that Kubernetes only takes as text, and reports the ones that could be either. */
export function coerceUntypedScalars(
  source: FleetSource,
  layers: readonly Layer[],
  merged: AnyMap,
): { coerced: unknown; problems: Problem[] } {
  const problems: Problem[] = [];
  const coerce = (value: unknown, path: Path, kind: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => coerce(item, [...path, index], kind));
    if (isMap(value)) return mapValues(value, (item, key) => coerce(item, [...path, key], value.kind ?? kind));
    const isSuspect = typeof value === "string" ? YES.test(value) || NO.test(value) : value !== null;
    const isManifest = path[0] === "manifests" && path[2] === "objects";
    if (!isSuspect || !(isManifest || isInChartValues(path) || path[0] === "terraform") || path.includes("$join"))
      return value;

    const spelling = source.spelling?.(origin(layers, path));
    if (spelling === undefined) return value;
    const isChanged = typeof value === "number" && String(value) !== spelling;
    if (isChanged && (ACCOUNT_ID.test(spelling) || TEXT_KEY.test(String(path.at(-1))))) return spelling;
    // Terraform makes a number or a boolean of text where its provider wants one.
    if (path[0] === "terraform") return isChanged ? spelling : value;
    if (isAlwaysText(path, isManifest ? kind : undefined)) return spelling;

    const complaint = ambiguity(value, spelling);
    if (complaint)
      problems.push({ rule: AMBIGUOUS_VALUE.name, severity: AMBIGUOUS_VALUE.severity, ...complaint, path });
    else if (/^[1-9]\d*\.\d*[1-9]0+$/.test(spelling)) {
      const message = `${spelling} will arrive as ${Number(spelling)}, which is another version if it is one.`;
      const fix = `Write ${Number(spelling)} for the number, or "${spelling}" in quotes for text.`;
      problems.push({ rule: TRAILING_ZERO.name, severity: TRAILING_ZERO.severity, path, message, fix });
    }
    return value;
  };
  return { coerced: source.spelling ? coerce(merged, [], undefined) : merged, problems };
}

function ambiguity(value: unknown, spelling: string): Issue | undefined {
  const orText = `or "${spelling}" in quotes for text.`;
  if (typeof value === "string") {
    return {
      message: `Helm and kubectl read ${spelling} as a boolean, and YAML 1.2 as text.`,
      fix: `Write ${YES.test(value)}, ${orText}`,
    };
  }
  if (typeof value !== "number") return undefined;
  if (/^[-+]?0\d+$/.test(spelling)) {
    const octal = /[89]/.test(spelling) ? "" : `${parseInt(spelling, 8)} if it is octal, as a file mode is, `;
    return {
      message: `${spelling} could be a number or text, and as a number it would lose its leading zeros.`,
      fix: `Write ${octal}${value} for the decimal number, ${orText}`,
    };
  }
  if (!Number.isFinite(value) || Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return {
      message: `${spelling} is a number that JSON cannot carry exactly.`,
      fix: `Write a smaller number, ${orText}`,
    };
  }
  return undefined;
}
