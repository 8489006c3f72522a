import { isToken, quote, suggest, type Rule } from "../../../../core";
import {
  CAPACITY_TYPE,
  conditionsOf,
  CPU,
  holdsText,
  isComparison,
  isPossible,
  LABELS,
} from "../../../model/requirements";
import type { PoolSubject } from "../subject";

const OTHER_NAMES = new Map([
  ["x86_64", "amd64"],
  ["x86-64", "amd64"],
  ["x64", "amd64"],
  ["aarch64", "arm64"],
]);

export const impossibleLabelValue: Rule<PoolSubject> = {
  name: "karpenter/impossible-label-value",
  severity: "error",
  summary:
    "A requirement asks of one of Karpenter's labels what no node has, such as the architecture `x86_64` or the memory `8Gi`.",
  *check({ pool }) {
    for (const { key, operator, values, path, valuePath } of conditionsOf(pool)) {
      if (operator === "DoesNotExist" && LABELS.get(key)?.always) {
        yield {
          path: [...path, "operator"],
          message: `Every node has the label ${quote(key)}, so this pool would never launch one.`,
          fix: "Use NotIn to exclude some values, or remove the requirement.",
        };
      } else if (isComparison({ operator }) && holdsText(key)) {
        yield {
          path: [...path, "operator"],
          message: `${operator} compares numbers and ${quote(key)} holds text, so this pool would never launch a node.`,
          fix: `Use In or NotIn, or compare a number such as ${quote(CPU)}.`,
        };
      } else if (key !== CAPACITY_TYPE && (operator === "In" || operator === "NotIn")) {
        for (const [index, value] of values.entries()) {
          if (isToken(value) || isPossible(key, value)) continue;
          yield {
            path: valuePath(index),
            message: `No node has ${quote(value)} as its ${key}.`,
            fix: fixFor(key, value),
          };
        }
      }
    }
  },
};

function fixFor(key: string, value: string): string {
  const { values = [], unit } = LABELS.get(key) ?? {};
  if (unit === "MiB" && /^\d+Gi$/.test(value)) return `Write it in MiB: "${parseInt(value, 10) * 1024}".`;
  return unit === undefined ? suggest(OTHER_NAMES.get(value) ?? value, values) : `Write a whole number of ${unit}.`;
}
