import { coreDnsPlacement } from "../core-dns";
import { capacityOf, isAutoModeOnly } from "../facts";
import type { Rule } from "../../../core/rule";
import type { NewClusterSubject } from "./subject";

export const noDns: Rule<NewClusterSubject> = {
  name: "eks/no-dns",
  severity: "warning",
  summary: "The cluster starts with nowhere to run CoreDNS, so it is left out.",
  *check({ cluster, fleet }) {
    const { coredns } = cluster.eksAddons;
    if (coredns === false || coredns?.stack === "addons") return;
    if (isAutoModeOnly(cluster)) return;
    if (fleet?.hasCharts && !cluster.autoMode && Object.keys(cluster.fargateProfiles).length === 0) return;
    if (coreDnsPlacement(capacityOf(cluster)) !== undefined) return;
    yield {
      path: ["nodeGroups"],
      message: "The cluster starts with no node, and no Fargate profile takes CoreDNS, so it will have no DNS.",
      fix: 'Give a node group a "min" or "desired" of 1 or more, or a Fargate profile the namespace "kube-system".',
    };
  },
};
