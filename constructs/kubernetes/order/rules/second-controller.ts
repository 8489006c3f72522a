import { formatPath, groupBy, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";

export const secondController: Rule<ResolvedCluster> = {
  name: "addons/second-controller",
  severity: "error",
  summary: "Two constructs put Karpenter, or Cluster Autoscaler, on one cluster.",
  *check({ installed }) {
    for (const [name, [first, ...others]] of groupBy(installed, ({ singleton }) => singleton)) {
      for (const { path } of name === undefined ? [] : others) {
        yield {
          path,
          message: `${formatPath(first.path)} puts ${name} on this cluster too, and the two would work against each other.`,
          fix: "Remove one. A single controller serves all of a cluster's pools.",
        };
      }
    }
  },
};
