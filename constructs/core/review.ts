import type * as z from "zod";
import { maskMessage } from "./masking";
import { formatPath, startsWith, type Path } from "./path";
import type { Problem } from "./problem";
import { isToken } from "./tokens";
import { quote } from "./wording";
import { parseSpec, type Parsed } from "./parse";
import type { Waiver } from "./waiver";
import { RULE_FAILED } from "./rule";

export const UNUSED_WAIVER = {
  name: "waiver/unused",
  severity: "warning",
  summary: "A waiver matches no problem, so it would hide a future one unnoticed.",
} as const;

/** Parses settings and runs their rules, so that one pass finds all of their problems. */
export function review<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  check: (spec: z.output<Schema>) => Problem[],
): Parsed<z.output<Schema>> {
  const { spec, problems, unparsed = [] } = parseSpec(schema, input);
  const malformed = [...problems.map(({ path }) => path), ...unparsed];
  const found = problems.length === 0 ? check(spec) : [...problems, ...besideMalformed(malformed, () => check(spec))];
  // In place, since callers know a problem by its identity.
  for (const problem of found) {
    const masked = (text: string): string => maskMessage(text, input, problem.path, quote);
    Object.assign(problem, { message: masked(problem.message), fix: masked(problem.fix) });
  }
  return { spec, problems: found };
}

/** What the rules find away from the malformed values. Near those they would only repeat the schema, or stumble. */
function besideMalformed(malformed: readonly Path[], check: () => Problem[]): Problem[] {
  const isApart = ({ path, message, fix }: Problem): boolean =>
    !isToken(message + fix) && malformed.every((other) => !startsWith(path, other) && !startsWith(other, path));
  try {
    return check().filter(
      (problem) => problem.rule !== RULE_FAILED && problem.rule !== UNUSED_WAIVER.name && isApart(problem),
    );
  } catch {
    return [];
  }
}

/** Drops the problems that are waived, and reports the waivers that drop none. */
export function applyWaivers(problems: readonly Problem[], waivers: readonly Waiver[] = []): Problem[] {
  const unused = waivers.flatMap((waiver, index): Problem[] => {
    if (problems.some((problem) => covers(waiver, problem))) return [];
    const elsewhere = problems.find((problem) => problem.rule === waiver.rule);
    return [
      {
        rule: UNUSED_WAIVER.name,
        severity: UNUSED_WAIVER.severity,
        path: ["waivers", index],
        message: `No rule named ${quote(waiver.rule)} finds anything at ${quote(waiver.path)}.`,
        fix: elsewhere
          ? `Its path is ${formatPath(elsewhere.path)}.`
          : "Correct the rule's name, or remove the waiver.",
      },
    ];
  });
  return [...problems.filter((problem) => !isWaived(problem, waivers)), ...unused];
}

export function isWaived(problem: Problem, waivers: readonly Waiver[] = []): boolean {
  return waivers.some((waiver) => covers(waiver, problem));
}

function covers(waiver: Waiver, { rule, path }: Problem): boolean {
  if (waiver.rule !== rule) return false;
  if (path.length === 0) return waiver.path === "";
  return path.some((_, index) => formatPath(path.slice(0, index + 1)) === waiver.path);
}
