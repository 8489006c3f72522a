// A pool's requirements and labels as one list of conditions, and what those allow.
import type { Path } from "../../core/path";
import { hasToken, isToken, known } from "../../core/tokens";
import { allows, describe, isWholeNumber, type Test } from "../../kubernetes/scheduling/labels";
import type { NodePoolSpec } from "../node-pools/pool-schema";
import { LABELS, normalizeLabel } from "./labels";

export { allows, describe, isWholeNumber };

export const REQUIREMENTS: Path = ["template", "spec", "requirements"];

/** A requirement, or a label of the template, which Karpenter reads as `In` with one value. */
export interface Condition extends Test {
  /** The label's `normalizeLabel`. */
  readonly key: string;
  /** The label as the pool spells it. */
  readonly written: string;
  readonly minValues?: number;
  readonly path: Path;
  readonly keyPath: Path;
  valuePath(index: number): Path;
}

/** The conditions whose key is known. Their values may hold tokens. */
export function conditionsOf({ template }: NodePoolSpec): Condition[] {
  const names = (written: string): Pick<Condition, "key" | "written"> => ({
    key: normalizeLabel(written, template.spec.nodeClassRef.group),
    written,
  });
  const labels = Object.entries(template.metadata?.labels ?? {}).map(([key, value]): Condition => {
    const path = ["template", "metadata", "labels", key];
    return { ...names(key), operator: "In", values: [value], path, keyPath: path, valuePath: () => path };
  });
  const requirements = template.spec.requirements.map(({ key, operator, values = [], minValues }, index): Condition => {
    const path = [...REQUIREMENTS, index];
    const valuePath = (at: number): Path => [...path, "values", at];
    const keyPath = [...path, "key"];
    return { ...names(key), operator, values, minValues: known(minValues), path, keyPath, valuePath };
  });
  return [...labels, ...requirements].filter(({ key }) => !isToken(key));
}

export function isComparison({ operator }: Pick<Condition, "operator">): boolean {
  return ["Gt", "Lt", "Gte", "Lte"].includes(operator);
}

/** Whether a label can ever have a value. */
export function isPossible(key: string, value: string): boolean {
  const { values, unit } = LABELS.get(key) ?? {};
  return unit === undefined ? (values?.includes(value) ?? true) : isWholeNumber(value);
}

export function holdsText(key: string): boolean {
  return LABELS.has(key) && LABELS.get(key)?.unit === undefined;
}

/**
 * The conditions to reason with, by label. One that holds a token, or that another rule refuses, is left out: that
 * only widens the pool, so whatever is impossible without it is impossible with it.
 */
export function validRequirements(pool: NodePoolSpec): Map<string, Condition[]> {
  const byKey = new Map<string, Condition[]>();
  for (const condition of conditionsOf(pool).filter(isSound)) {
    byKey.set(condition.key, [...(byKey.get(condition.key) ?? []), condition]);
  }
  return byKey;
}

function isSound({ key, operator, values }: Condition): boolean {
  if (hasToken(values)) return false;
  if (isComparison({ operator })) return values.length === 1 && values.every(isWholeNumber) && !holdsText(key);
  if (operator === "DoesNotExist") return !LABELS.get(key)?.always;
  return operator !== "In" || values.some((value) => isPossible(key, value));
}

/** Whether a node without the label will do. Beside `NotIn`, Karpenter forgets that anything but `In` wanted it. */
export function allowsAbsence(conditions: readonly Test[]): boolean {
  const has = (wanted: string): boolean => conditions.some(({ operator }) => operator === wanted);
  return conditions.every(({ operator }) => operator === "DoesNotExist") || (has("NotIn") && !has("In"));
}

/** The values that the conditions on one label leave, or `undefined` when there is no end to them. */
export function valuesLeft(key: string, conditions: readonly Test[] = []): string[] | undefined {
  const choices = conditions.find(({ operator }) => operator === "In")?.values ?? LABELS.get(key)?.values;
  return choices && [...new Set(choices)].filter((value) => isPossible(key, value) && allows(conditions, value));
}

export function areContradictory(key: string, conditions: readonly Condition[]): boolean {
  const operators = conditions.map(({ operator }) => operator);
  if (operators.includes("DoesNotExist")) return operators.some((one) => one !== "DoesNotExist" && one !== "NotIn");
  const left = valuesLeft(key, conditions);
  if (left) return left.length === 0 && (LABELS.get(key)?.always === true || !allowsAbsence(conditions));

  const bounds = (...wanted: [string, number][]): number[] =>
    wanted.flatMap(([operator, shift]) =>
      conditions.filter((one) => one.operator === operator).map(({ values }) => Number(values[0]) + shift),
    );
  return Math.max(0, ...bounds(["Gt", 1], ["Gte", 0])) > Math.min(...bounds(["Lt", -1], ["Lte", 0]));
}
