import { formatPath, type Path } from "../../core/path";
import type { Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const secondController: Rule<AddonSetSubject> = {
  name: "addons/second-controller",
  severity: "error",
  summary: "Two constructs put Karpenter, or Cluster Autoscaler, on one cluster.",
  *check({ chosen, karpenterPaths }) {
    const controllers = [
      ...karpenterPaths.map((path) => ({ name: "Karpenter", path })),
      ...chosen.flatMap((addon) =>
        addon.definition.singleton ? { name: addon.definition.name, path: pathOf(addon) } : [],
      ),
    ];
    const firsts = new Map<string, Path>();
    for (const { name, path } of controllers) {
      const first = firsts.get(name);
      if (first === undefined) firsts.set(name, path);
      else
        yield {
          path,
          message: `${formatPath(first)} puts ${name} on this cluster too, and the two would work against each other.`,
          fix: "Remove one. A single controller serves all of a cluster's pools.",
        };
    }
  },
};
