import { quote, type Rule } from "../../../../core";
import { durationSeconds } from "../../fields";
import type { PoolSubject } from "../subject";

const SHORTEST_SECONDS = 15 * 60;

export const shortNodeLifetime: Rule<PoolSubject> = {
  name: "karpenter/short-node-lifetime",
  severity: "warning",
  summary: "`expireAfter` is so short that nodes are drained about as soon as they are ready.",
  *check({ pool }) {
    const { expireAfter = "Never" } = pool.template.spec;
    if ((durationSeconds(expireAfter) ?? Infinity) >= SHORTEST_SECONDS) return;
    yield {
      path: ["template", "spec", "expireAfter"],
      message: `Every node would be drained ${quote(expireAfter)} after its launch, whatever the budgets say.`,
      fix: 'Write hours, such as "720h", or "Never". To remove idle nodes soon, set disruption.consolidateAfter.',
    };
  },
};
