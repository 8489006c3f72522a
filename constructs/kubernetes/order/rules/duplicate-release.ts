import { quote, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";

export const duplicateRelease: Rule<ResolvedCluster> = {
  name: "order/duplicate-release",
  severity: "error",
  summary: "Two entries share a name, so each apply would overwrite one with the other.",
  *check({ installed }) {
    const keys = new Set<string>();
    const releases = new Set<string>();
    for (const { section, path, key, name = key, namespace } of installed) {
      if (key === undefined) continue;
      // The others come first in the list, and their releases are another rule's to compare.
      if (section !== "releases" && section !== "manifests") {
        keys.add(key);
        continue;
      }
      if (keys.has(key)) {
        yield {
          path,
          message: `${quote(key)} already names an add-on, a release or manifests of this cluster.`,
          fix: "Choose another key.",
        };
      } else if (releases.has(`${namespace}/${name}`)) {
        yield {
          path: [...path, "name"],
          message: `Another entry also makes the Helm release ${quote(name)} in ${quote(namespace)}.`,
          fix: "Choose another name or namespace.",
        };
      }
      keys.add(key);
      releases.add(`${namespace}/${name}`);
    }
  },
};
