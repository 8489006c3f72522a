import { isToken, listOf, quote, type Rule } from "../../../../core";
import { CAPACITY_TYPE, CAPACITY_TYPES, conditionsOf } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

export const unknownCapacityType: Rule<PoolSubject> = {
  name: "karpenter/unknown-capacity-type",
  severity: "error",
  summary: "A capacity type is not `on-demand`, `spot` or `reserved`.",
  *check({ pool }) {
    for (const { key, operator, values, valuePath } of conditionsOf(pool)) {
      if (key !== CAPACITY_TYPE || (operator !== "In" && operator !== "NotIn")) continue;
      const isHopeless = !values.some((value) => isToken(value) || CAPACITY_TYPES.includes(value));
      const outcome =
        operator === "NotIn"
          ? "it excludes nothing"
          : isHopeless
            ? "this pool would never launch a node"
            : "Karpenter would ignore it";
      for (const [index, value] of values.entries()) {
        if (isToken(value) || CAPACITY_TYPES.includes(value)) continue;
        yield {
          path: valuePath(index),
          message: `${quote(value)} is not a capacity type, so ${outcome}.`,
          fix: `Use ${listOf(CAPACITY_TYPES)}.`,
        };
      }
    }
  },
};
