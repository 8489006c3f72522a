import { quote, suggest } from "../../../core/wording";
import type { Rule } from "../../../core/rule";
import { pathOf } from "../steps";
import type { OrderSubject } from "./subject";

/** Each suggestion compares a name with every key. */
const MOST_SUGGESTIONS = 20;

export const unknownDependency: Rule<OrderSubject> = {
  name: "order/unknown-dependency",
  severity: "error",
  summary: "`dependsOn` names something that the cluster does not have.",
  *check({ order }) {
    let found = 0;
    for (const step of order.steps) {
      for (const [index, name] of step.dependsOn.entries()) {
        if (order.named(name)) continue;
        yield {
          path: [...pathOf(step), "dependsOn", index],
          message: `This cluster has no release, manifests or add-on named ${quote(name)}.`,
          fix:
            ++found > MOST_SUGGESTIONS
              ? 'Use a key under "addons", "releases" or "manifests", or "karpenter".'
              : suggest(
                  name,
                  order.steps.flatMap((other) => (other === step ? [] : other.key)),
                ),
        };
      }
    }
  },
};
