import { isToken, type Rule } from "../../../../core";
import { conditionsOf } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

export const ignoredValues: Rule<PoolSubject> = {
  name: "karpenter/ignored-values",
  severity: "warning",
  summary: "`Exists` and `DoesNotExist` ignore the values beside them.",
  *check({ pool }) {
    for (const { operator, values, path } of conditionsOf(pool)) {
      if (operator !== "Exists" && operator !== "DoesNotExist") continue;
      if (values.length === 0 || isToken(values)) continue;
      yield {
        path: [...path, "values"],
        message: `Karpenter ignores the values of ${operator}.`,
        fix: `Use ${operator === "Exists" ? "In" : "NotIn"}, or remove the values.`,
      };
    }
  },
};
