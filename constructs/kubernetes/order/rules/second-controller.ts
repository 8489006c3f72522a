import { formatPath, type Path } from "../../../core/path";
import type { Rule } from "../../../core/rule";

export const secondController: Rule<readonly { name: string; path: Path }[]> = {
  name: "addons/second-controller",
  severity: "error",
  summary: "Two constructs put Karpenter, or Cluster Autoscaler, on one cluster.",
  *check(controllers) {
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
