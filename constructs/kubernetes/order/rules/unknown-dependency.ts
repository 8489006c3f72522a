import { quote, suggest, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";

/** Each suggestion compares a name with every key. */
const MOST_SUGGESTIONS = 20;

export const unknownDependency: Rule<ResolvedCluster> = {
  name: "order/unknown-dependency",
  severity: "error",
  summary: "`dependsOn` names something that the cluster does not have.",
  *check({ order, installed }) {
    let found = 0;
    for (const step of installed) {
      for (const [index, name] of step.dependsOn.entries()) {
        if (order.named(name)) continue;
        yield {
          path: [...step.path, "dependsOn", index],
          message: `This cluster has no release, manifests or add-on named ${quote(name)}.`,
          fix:
            ++found > MOST_SUGGESTIONS
              ? 'Use a key under "addons", "releases" or "manifests", or "karpenter".'
              : suggest(
                  name,
                  installed.flatMap((other) => (other === step ? [] : (other.key ?? []))),
                ),
        };
      }
    }
  },
};
