import { isToken, quote, type Rule } from "../../../../core";
import { choiceOf, instanceConditions, valuesAmong } from "../../../model/instance-types";
import { allows, conditionsOf, validRequirements, valuesLeft, ZONE } from "../../../model/requirements";
import { zonesOf, type PoolSubject } from "../subject";

export const unreachableMinValues: Rule<PoolSubject> = {
  name: "karpenter/unreachable-min-values",
  severity: "error",
  summary: "`minValues` asks for more different values than the requirements leave.",
  *check({ pool, nodeClass, cluster }) {
    const sound = validRequirements(pool);
    const onInstances = instanceConditions(pool);
    const amongInstances = (key: string): string[] | undefined => {
      const choice = onInstances?.has(key) ? choiceOf(onInstances) : undefined;
      return choice?.isClosed && choice.matches.length > 0 ? valuesAmong(choice, key) : undefined;
    };
    const zones = zonesOf(nodeClass, cluster);

    for (const { key, operator, values, minValues, path } of conditionsOf(pool)) {
      if (minValues === undefined) continue;
      const conditions = sound.get(key) ?? [];
      const counts = [
        operator === "In" && !isToken(values) ? values : undefined,
        valuesLeft(key, conditions),
        amongInstances(key),
        key === ZONE ? zones?.filter((zone) => allows(conditions, zone)) : undefined,
      ].map((left) => left?.length ?? Infinity);
      const count = Math.min(...counts);
      if (count >= minValues) continue;
      yield {
        path: [...path, "minValues"],
        message: `The pool leaves ${count} of the ${minValues} different values wanted for ${quote(key)}, so it would never launch a node.`,
        fix: "Allow more values, or lower minValues.",
      };
    }
  },
};
