import { instanceTable } from "../../../../aws/instance-types";
import type { Rule } from "../../../../core";
import { choiceOf, culprits, instanceConditions, narrowsInstances } from "../../../model/instance-types";
import { describe, MEMORY, REQUIREMENTS } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

export const noKnownInstanceType: Rule<PoolSubject> = {
  name: "karpenter/no-known-instance-type",
  severity: "warning",
  summary: "No instance type in Keelson's table meets a pool's requirements, though a newer one might.",
  *check({ pool }) {
    const conditions = instanceConditions(pool);
    if (conditions === undefined || !narrowsInstances(conditions)) return;
    const { hasMatch, isClosed } = choiceOf(conditions);
    if (isClosed || hasMatch()) return;
    yield {
      path: REQUIREMENTS,
      message: `No instance type known on ${instanceTable().TABLE_DATE} meets ${describe(culprits(conditions))}, so this pool may never launch a node.`,
      fix: `Loosen or remove one of these${conditions.has(MEMORY) ? "; memory counts in MiB" : ""}. For a newer instance type, waive this rule.`,
    };
  },
};
