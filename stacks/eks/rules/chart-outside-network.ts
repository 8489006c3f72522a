import type { Rule } from "../../../constructs/core/rule";
import { listOf } from "../../../constructs/core/wording";
import { chartsOf } from "../isolation";
import { outsideHosts, type EksContentsSubject } from "./subject";

export const chartOutsideNetwork: Rule<EksContentsSubject> = {
  name: "eks/chart-outside-network",
  severity: "warning",
  summary: "Terraform must run inside a network with no way to the internet, and would fetch a chart from there.",
  *check(cluster) {
    const { spec } = cluster;
    if (spec.existing || spec.endpoint.public) return;
    for (const { path, hosts } of outsideHosts(chartsOf(cluster, "helm"), cluster)) {
      yield {
        path,
        message: `Terraform fetches this chart from ${listOf(hosts, "and")}, which a runner inside this VPC cannot reach.`,
        fix: 'Name a copy in "mirrors.charts". If the runner has its own way to the internet, waive this rule.',
      };
    }
  },
};
