import { quote, type Rule } from "../../../../core";
import { CAPACITY_TYPE, conditionsOf, LABELS } from "../../../model/requirements";
import { tooNew, type PoolSubject } from "../subject";

export const poolNeedsNewerKarpenter: Rule<PoolSubject> = {
  name: "karpenter/pool-needs-newer-karpenter",
  severity: "error",
  summary: "A NodePool uses a field, operator, value or label that the chosen Karpenter does not have.",
  *check({ pool, karpenterVersion: version }) {
    if (pool.replicas !== undefined) yield* tooNew(version, "1.8", '"replicas"', ["replicas"]);
    if (pool.disruption?.consolidationPolicy === "Balanced") {
      yield* tooNew(version, "1.14", '"Balanced"', ["disruption", "consolidationPolicy"]);
    }
    for (const { key, operator, values, path, keyPath, valuePath } of conditionsOf(pool)) {
      yield* tooNew(version, LABELS.get(key)?.since ?? "0", `The label ${quote(key)}`, keyPath);
      if (operator === "Gte" || operator === "Lte") yield* tooNew(version, "1.9", operator, [...path, "operator"]);
      if (key === CAPACITY_TYPE && operator === "In" && values.includes("reserved")) {
        yield* tooNew(version, "1.3", "Reserved capacity", valuePath(values.indexOf("reserved")));
      }
    }
  },
};
