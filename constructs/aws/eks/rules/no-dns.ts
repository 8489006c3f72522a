import type { Rule } from "../../../core";
import { hasNoRoomForDns, isInstalledLate, lacksCapacity, type NewClusterSubject } from "./subject";

export const noDns: Rule<NewClusterSubject> = {
  name: "eks/no-dns",
  severity: "warning",
  summary: "The cluster starts with nowhere to run CoreDNS, so it is left out.",
  *check(subject) {
    const { resolved } = subject;
    if (!resolved.platform.lateAddons.coredns || isInstalledLate(resolved, "coredns")) return;
    if (lacksCapacity(subject) || !hasNoRoomForDns(resolved)) return;
    yield {
      path: ["nodeGroups"],
      message: "The cluster starts with no node, and no Fargate profile takes CoreDNS, so it will have no DNS.",
      fix: 'Give a node group a "min" or "desired" of 1 or more, or a Fargate profile the namespace "kube-system". For nodes from elsewhere, set "stack" under eksAddons.coredns.',
    };
  },
};
