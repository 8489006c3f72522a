import type { Rule } from "../../../constructs/core/rule";
import { listOf } from "../../../constructs/core/wording";
import { chartsOf } from "../isolation";
import { outsideHosts, type EksContentsSubject } from "./subject";

export const unreachableChart: Rule<EksContentsSubject> = {
  name: "eks/unreachable-chart",
  severity: "error",
  summary: "On a cluster with no way to the internet, Argo CD would fetch a chart from a public repository.",
  *check(cluster) {
    for (const { path, hosts } of outsideHosts(chartsOf(cluster, "argo-cd"), cluster)) {
      yield {
        path,
        message: `Argo CD runs in the cluster, which has no way to the internet, so it could not reach ${listOf(hosts, "and")}.`,
        fix: 'Name a copy of the chart in "mirrors.charts", or use "delivery: helm".',
      };
    }
  },
};
