import type { Path } from "./path";
import type { Problem, Severity } from "./problem";

/** What a rule found. The path starts at the rule's subject. */
export interface Finding {
  readonly path: Path;
  /** What is wrong, and what would come of it. */
  readonly message: string;
  /** What to write instead. */
  readonly fix: string;
}

/** One check on settings that have passed their schema. It yields nothing where a token hides the answer. */
export interface Rule<Subject> {
  /** `area/what-is-wrong`. Waivers use it, so it never changes. */
  readonly name: string;
  readonly severity: Severity;
  /** One sentence for the rule reference. */
  readonly summary: string;
  check(subject: Subject): Iterable<Finding>;
}

export const RULE_FAILED = "keelson/rule-failed";

/** Runs rules on a subject whose settings stand at `at`. */
export function runRules<Subject>(rules: readonly Rule<Subject>[], subject: Subject, at: Path = []): Problem[] {
  const problems: Problem[] = [];
  for (const rule of rules) {
    try {
      for (const { path, message, fix } of rule.check(subject)) {
        problems.push({ rule: rule.name, severity: rule.severity, path: [...at, ...path], message, fix });
      }
    } catch (error) {
      problems.push({
        rule: RULE_FAILED,
        severity: "error",
        path: at,
        message: `The rule ${rule.name} could not decide: ${error instanceof Error ? error.message : String(error)}`,
        fix: `This is a fault in Keelson. Report it, and waive ${RULE_FAILED} to go on.`,
      });
    }
  }
  return problems;
}
