import type { Rule } from "../../../../core";
import { isWindows } from "../images";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

export const windowsUnsupported: Rule<NewClusterSubject> = {
  name: "eks/windows-unsupported",
  severity: "error",
  summary:
    "A Windows node group is on a cluster that cannot give its pods addresses, or shares a role with Linux nodes.",
  check: eachNodeGroup(function* (group, { cluster }) {
    if (!isWindows(group)) return;
    if (cluster.ipFamily === "ipv6" || cluster.windows === false || cluster.eksAddons["vpc-cni"] === false) {
      yield {
        path: ["os"],
        message: 'Windows pods get addresses only on an IPv4 cluster with "vpc-cni", and without "windows: false".',
        fix: "Run Windows on such a cluster.",
      };
    }
    if (
      group.roleArn &&
      Object.values(cluster.nodeGroups).some((other) => !isWindows(other) && other.roleArn === group.roleArn)
    ) {
      yield {
        path: ["roleArn"],
        message: "A Linux group has this role too. A role has one access entry, and Windows nodes need another type.",
        fix: "Give the Windows group a role of its own.",
      };
    }
  }),
};
