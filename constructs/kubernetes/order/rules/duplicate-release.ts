import { quote } from "../../../core/wording";
import type { Rule } from "../../../core/rule";
import type { OrderSubject } from "./subject";

export const duplicateRelease: Rule<OrderSubject> = {
  name: "order/duplicate-release",
  severity: "error",
  summary: "Two entries share a name, so each apply would overwrite one with the other.",
  *check({ order }) {
    const keys = new Set<string>();
    const releases = new Set<string>();
    for (const { section, key, name = key, namespace } of order.steps) {
      // They come first in the list, and their releases are another rule's to compare.
      if (section === "karpenter" || section === "addons") {
        keys.add(key);
        continue;
      }
      if (keys.has(key)) {
        yield {
          path: [section, key],
          message: `${quote(key)} already names an add-on, a release or manifests of this cluster.`,
          fix: "Choose another key.",
        };
      } else if (releases.has(`${namespace}/${name}`)) {
        yield {
          path: [section, key, "name"],
          message: `Another entry also makes the Helm release ${quote(name)} in ${quote(namespace)}.`,
          fix: "Choose another name or namespace.",
        };
      }
      keys.add(key);
      releases.add(`${namespace}/${name}`);
    }
  },
};
