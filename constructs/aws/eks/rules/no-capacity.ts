import { coreDnsPlacement } from "../core-dns";
import { capacityOf } from "../facts";
import type { Rule } from "../../../core/rule";
import type { NewClusterSubject } from "./subject";

export const noCapacity: Rule<NewClusterSubject> = {
  name: "eks/no-capacity",
  severity: "error",
  summary: "Charts are to be installed on a cluster that starts with nowhere to run a pod.",
  *check({ cluster, fleet }) {
    if (!fleet?.hasCharts || cluster.autoMode || Object.keys(cluster.fargateProfiles).length > 0) return;
    if (coreDnsPlacement(capacityOf(cluster)) !== undefined) return;
    yield {
      path: ["nodeGroups"],
      message: "The cluster starts with no node, so its charts would wait for their pods until they timed out.",
      fix: 'Give a node group a "min" or "desired" of 1 or more, or add a Fargate profile.',
    };
  },
};
