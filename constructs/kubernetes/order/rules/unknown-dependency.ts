import { quote, suggest } from "../../../core/wording";
import type { Rule } from "../../../core/rule";
import type { OrderSubject } from "./subject";

export const unknownDependency: Rule<OrderSubject> = {
  name: "order/unknown-dependency",
  severity: "error",
  summary: "`dependsOn` names something that the cluster does not have.",
  *check({ steps, builtIn }) {
    const names = [...builtIn, ...steps.map(({ key }) => key)];
    for (const { section, key, dependsOn } of steps) {
      for (const [index, name] of dependsOn.entries()) {
        if (names.includes(name)) continue;
        yield {
          path: [section, key, "dependsOn", index],
          message: `This cluster has no release, manifests or add-on named ${quote(name)}.`,
          fix: suggest(
            name,
            names.filter((other) => other !== key),
          ),
        };
      }
    }
  },
};
