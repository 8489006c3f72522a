import type { Rule } from "../../../../core";
import { areContradictory, describe, REQUIREMENTS, validRequirements } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

export const contradictoryRequirements: Rule<PoolSubject> = {
  name: "karpenter/contradictory-requirements",
  severity: "error",
  summary: "No value of a label meets all of a pool's requirements and labels.",
  *check({ pool }) {
    for (const [key, conditions] of validRequirements(pool)) {
      if (!areContradictory(key, conditions)) continue;
      yield {
        path: conditions.at(-1)?.path ?? REQUIREMENTS,
        message: `No node can meet ${describe(conditions)}, so this pool would never launch one.`,
        fix: "All requirements must hold at once: join these into one, or make a pool for each.",
      };
    }
  },
};
