import type { Rule } from "../../../../core";
import { describe, REQUIREMENTS } from "../../../model/requirements";
import { choiceOf, culprits, instanceConditions, narrowsInstances } from "../../../model/instance-types";
import type { PoolSubject } from "../subject";

export const noInstanceType: Rule<PoolSubject> = {
  name: "karpenter/no-instance-type",
  severity: "error",
  summary: "A pool names instance types, families or processor makers of which none meets its other requirements.",
  *check({ pool }) {
    const conditions = instanceConditions(pool);
    if (conditions === undefined || !narrowsInstances(conditions)) return;
    const { hasMatch, isClosed } = choiceOf(conditions);
    if (!isClosed || hasMatch()) return;
    yield {
      path: REQUIREMENTS,
      message: `No instance type meets ${describe(culprits(conditions))}, so this pool would never launch a node.`,
      fix: "Loosen or remove one of these.",
    };
  },
};
