import type * as z from "zod";
import { isMap, withValue } from "./maps";
import type { Path, Problem } from "./problem";
import { isToken, UNKNOWN_NUMBER, UNKNOWN_TEXT } from "./tokens";
import { listOf, quote, suggest } from "./wording";
import { NEEDED_AT_SYNTH } from "./fields";

type Issue = z.core.$ZodRawIssue & { readonly message: string };

/** The problems that a schema finds, for the rule reference. None of them can be waived. */
export const SCHEMA_RULES = {
  "schema/unknown-key": "A key that Keelson does not know, often a misspelt one.",
  "schema/missing-key": "A required key is absent.",
  "schema/empty-key": "A key has no value, and there is nothing inherited for it to remove.",
  "schema/wrong-type": "A value is of another type than its key takes.",
  "schema/invalid-value": "A value is of the right type, but not one that the cloud or cluster accepts.",
} as const;

export interface Parsed<Spec> {
  /** The settings with their defaults. Beside any problem it is a best effort, good only for finding more problems. */
  readonly spec: Spec;
  readonly problems: Problem[];
  /** Where no alternative fitted, so that all below stands as it was given, without defaults. */
  readonly unparsed?: readonly Path[];
}

export function parseSpec<Schema extends z.ZodType>(schema: Schema, input: unknown): Parsed<z.output<Schema>> {
  const result = schema.safeParse(input, PARSE_OPTIONS);
  if (result.success) return { spec: result.data, problems: [] };
  const { value, issues } = inspect(schema, input);
  // Rules stay silent on a token. On a missing number or text they would go on, and report the one mistake again.
  const spec = issues
    .flatMap((issue) => {
      const unknown = issue.code === "invalid_type" ? UNKNOWN_OF_TYPE[issue.expected] : undefined;
      return unknown === undefined ? [] : { path: (issue.path ?? []) as Path, unknown };
    })
    .slice(0, MOST_HIDDEN)
    .reduce((all, { path, unknown }) => withValue(all, path, unknown), value);
  const unparsed = issues.filter(({ code }) => code === "invalid_union").map(({ path = [] }) => path as Path);
  return { spec: spec as z.output<Schema>, problems: issues.flatMap((issue) => explain(issue, [])), unparsed };
}

const UNKNOWN_OF_TYPE: Readonly<Record<string, unknown>> = { number: UNKNOWN_NUMBER, string: UNKNOWN_TEXT };

/** Each one copies the maps above it. */
const MOST_HIDDEN = 100;

const PARSE_OPTIONS: z.core.ParseContext<z.core.$ZodIssue> = {
  // Most schemas run too few times to repay compiling them.
  jitless: true,
  error: ({ input }) => `${describe(input)} is not valid here.`,
};

/** `safeParse` drops the partly parsed value, which the rules need for the rest of the file. A check's `when` sees it. */
function inspect(schema: z.core.$ZodType, input: unknown): { value: unknown; issues: Issue[] } {
  let seen: z.core.ParsePayload = { value: input, issues: [] };
  const when = (payload: z.core.ParsePayload): boolean => {
    seen = payload;
    return false;
  };
  const { error } = (schema as z.ZodType).refine(() => true, { when }).safeParse(input, PARSE_OPTIONS);
  const issues = (error?.issues ?? []).map((issue, index) => ({ ...seen.issues[index], ...issue }) as Issue);
  return { value: seen.value, issues };
}

function explain(issue: Issue, parent: Path): Problem[] {
  const path = [...parent, ...((issue.path ?? []) as Path)];
  switch (issue.code) {
    case "unrecognized_keys": {
      const keys = Object.keys((issue.inst as z.ZodObject).shape);
      return issue.keys.map((key) => unknownKey(key, path, keys));
    }
    case "invalid_type":
      return [wrongType(issue.input, path, [issue.expected])];
    case "invalid_value":
      return [notAmong(issue.input, path, issue.values)];
    case "invalid_key":
      return inspect((issue.inst as z.ZodRecord).keyType, issue.input).issues.flatMap((inner) => explain(inner, path));
    case "invalid_union":
      return explainUnion(issue, path);
    case "too_small":
      return [problem("schema/invalid-value", path, "This is too small.", `The least is ${issue.minimum}.`)];
    case "too_big":
      return [problem("schema/invalid-value", path, "This is too large.", `The most is ${issue.maximum}.`)];
    default: {
      const fix = issue.code === "custom" ? (issue.params?.fix as string | undefined) : undefined;
      return [problem("schema/invalid-value", path, issue.message, fix ?? "Correct the value.")];
    }
  }
}

/** Reports against the alternative that the value comes nearest to. */
function explainUnion(issue: Issue & { code: "invalid_union" }, path: Path): Problem[] {
  const { options } = issue.inst as z.ZodUnion;
  if (issue.discriminator !== undefined && isMap(issue.input)) {
    const values = ((issue.options ?? []) as unknown[]).filter((value) => value !== undefined);
    return [notAmong(issue.input[issue.discriminator], path, values)];
  }
  const attempts = options.map((option) => inspect(option, issue.input).issues);
  const expectedType = ([first]: Issue[]): string | undefined =>
    first?.code === "invalid_type" && !first.path?.length ? first.expected : undefined;
  // A map is never a near miss of `false`, however many mistakes it has.
  const isOtherKind = ([first]: Issue[]): boolean =>
    isMap(issue.input) && first?.code === "invalid_value" && !first.path?.length;
  const [closest] = attempts
    .filter((issues) => !expectedType(issues))
    .sort((a, b) => Number(isOtherKind(a)) - Number(isOtherKind(b)) || a.length - b.length);
  if (closest?.length) return closest.flatMap((inner) => explain(inner, path));
  return [
    wrongType(
      issue.input,
      path,
      attempts.flatMap((issues) => expectedType(issues) ?? []),
    ),
  ];
}

export function unknownKey(key: string, parent: Path, known: readonly string[]): Problem {
  return problem("schema/unknown-key", [...parent, key], `${quote(key)} is not a setting here.`, suggest(key, known));
}

function notAmong(input: unknown, path: Path, values: readonly unknown[]): Problem {
  const choices = `Use ${listOf(values)}.`;
  if (isToken(input)) return unknownAtSynth(path, choices);
  if (input === undefined) return problem("schema/missing-key", path, `${quote(path.at(-1))} is required.`, choices);
  if (input === null) return problem("schema/empty-key", path, "This key has no value.", choices);
  const found = problem("schema/invalid-value", path, `${describe(input)} is not one of the choices here.`, choices);
  const types = values.map((value) => typeof value);
  if (!types.includes(typeof input)) expectedTypes.set(found, types);
  return found;
}

const expectedTypes = new WeakMap<Problem, readonly string[]>();

/** For a value of the wrong type, the types that would do, by zod's names. */
export function typesExpectedBy(problem: Problem): readonly string[] {
  return expectedTypes.get(problem) ?? [];
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "a map",
  record: "a map",
  string: "text",
};

export function wrongType(input: unknown, path: Path, expected: readonly string[]): Problem {
  const wanted = [...new Set(expected.map((type) => TYPE_NAMES[type] ?? "a value"))].join(" or ");
  if (isToken(input)) {
    const canVary = expected.some((type) => ["string", "number", "array"].includes(type));
    if (!canVary) return unknownAtSynth(path, `Write ${wanted}.`);
    const message = `A variable or token of another type stands where ${wanted} belongs.`;
    const found = problem("schema/wrong-type", path, message, "Change its type.");
    expectedTypes.set(found, expected);
    return found;
  }
  if (input === undefined) {
    return problem("schema/missing-key", path, `${quote(path.at(-1))} is required.`, `Add it, as ${wanted}.`);
  }
  if (input === null) {
    const fix = wanted === "a map" ? "Write {} to take the defaults" : `Give it ${wanted}`;
    const message = "This key has no value, and no inherited one to remove.";
    return problem("schema/empty-key", path, message, `${fix}, or remove the key.`);
  }
  const isScalar = typeof input !== "object";
  const fixes: Record<string, string> = {
    text: "Put it in quotes.",
    "a list": "Put it in square brackets.",
  };
  const fix = (isScalar ? fixes[wanted] : undefined) ?? `Write ${wanted}.`;
  const found = problem("schema/wrong-type", path, `${describe(input)} stands where ${wanted} belongs.`, fix);
  expectedTypes.set(found, expected);
  return found;
}

function unknownAtSynth(path: Path, fix: string): Problem {
  return problem("schema/wrong-type", path, NEEDED_AT_SYNTH, fix);
}

function describe(input: unknown): string {
  if (Array.isArray(input)) return "A list";
  return typeof input === "object" && input !== null ? "A map" : quote(input);
}

function problem(rule: keyof typeof SCHEMA_RULES, path: Path, message: string, fix: string): Problem {
  return { rule, severity: "error", path, message, fix };
}
