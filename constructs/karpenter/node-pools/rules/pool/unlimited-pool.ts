import { unlessEmpty, type Rule } from "../../../../core";
import type { PoolSubject } from "../subject";

export const unlimitedPool: Rule<PoolSubject> = {
  name: "production/unlimited-pool",
  severity: "error",
  summary: "A NodePool has no limits, so pending pods can raise the bill without bound.",
  *check({ pool: { limits, replicas }, cluster }) {
    if (!cluster.production || unlessEmpty(limits) !== undefined || replicas !== undefined) return;
    yield {
      path: [],
      message: "This pool launches nodes for as long as pods are pending.",
      fix: 'Give it "limits", such as { cpu: 1000 }.',
    };
  },
};
