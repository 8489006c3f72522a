import { isToken, type Rule } from "../../../../core";
import { conditionsOf, isComparison, isWholeNumber, LABELS } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

export const invalidRequirement: Rule<PoolSubject> = {
  name: "karpenter/invalid-requirement",
  severity: "error",
  summary:
    "A requirement's values do not suit its operator: none for `In`, or other than one whole number for a comparison.",
  *check({ pool }) {
    for (const { key, operator, values, path } of conditionsOf(pool)) {
      if (isToken(values)) continue;
      if (operator === "In" && values.length === 0) {
        yield {
          path,
          message: "In has no values to choose from.",
          fix: "Give at least one, or use Exists to allow any.",
        };
      }
      if (
        isComparison({ operator }) &&
        (values.length !== 1 || !values.every((one) => isToken(one) || isWholeNumber(one)))
      ) {
        const unit = LABELS.get(key)?.unit;
        yield {
          path: [...path, "values"],
          message: `${operator} takes exactly one whole number.`,
          fix: `Write one such as ["4"]${unit ? `: this label counts ${unit}` : ""}.`,
        };
      }
    }
  },
};
