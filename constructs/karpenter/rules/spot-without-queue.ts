import { quote, type Rule } from "../../core";
import type { KarpenterSubject } from ".";

export const spotWithoutQueue: Rule<KarpenterSubject> = {
  name: "karpenter/spot-without-queue",
  severity: "warning",
  summary: "A pool asks for Spot and there is no interruption queue.",
  *check({ karpenter: { interruptionQueue, nodePools } }) {
    if (interruptionQueue !== false) return;
    const [name] =
      Object.entries(nodePools).find(([, pool]) =>
        pool.template.spec.requirements.some(
          ({ key, operator, values }) =>
            key === "karpenter.sh/capacity-type" && operator === "In" && values?.includes("spot"),
        ),
      ) ?? [];
    if (name === undefined) return;
    yield {
      path: ["interruptionQueue"],
      message: `The pool ${quote(name)} uses Spot. Without a queue its nodes vanish undrained.`,
      fix: "Remove this key to get a queue.",
    };
  },
};
