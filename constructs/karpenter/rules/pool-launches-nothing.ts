import { listOf, type Rule } from "../../core";
import type { Installable, InstalledSubject } from "../../kubernetes/installable";
import { choiceOf, instanceConditions, narrowsInstances } from "../model/instance-types";
import { CPU, REQUIREMENTS } from "../model/requirements";
import type { KarpenterSpec } from "../schema";

export const poolLaunchesNothing: Rule<InstalledSubject<Installable & { readonly karpenter: KarpenterSpec }>> = {
  name: "karpenter/pool-launches-nothing",
  severity: "error",
  summary: "A pool's node class rules out every instance type that the pool allows.",
  *check({ self }) {
    for (const [name, pool] of Object.entries(self.karpenter.nodePools)) {
      const conditions = instanceConditions(pool);
      if (!conditions || !narrowsInstances(conditions)) continue;
      const { hasMatch, isClosed } = choiceOf(conditions);
      if (!isClosed || !hasMatch() || hasMatch((facts) => facts(CPU) === undefined)) continue;
      const { machines, funnel = [], unknown } = self.nodes?.().find((one) => one.name === name) ?? {};
      if (machines?.length !== 0 || unknown || /^(limits|replicas|minValues|the launch)/.test(funnel.at(-1)?.by ?? ""))
        continue;
      yield {
        path: ["nodePools", name, ...REQUIREMENTS],
        message: `No instance type is left after ${listOf(
          funnel.map(({ by }) => by),
          "and",
        )}, so this pool would never launch a node.`,
        fix: "Allow other instance types, or name another class.",
      };
    }
  },
};
