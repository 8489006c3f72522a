import type { Rule } from "../../../../core";
import { instanceType } from "../../../instance-types";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

export const ipv6NeedsNitro: Rule<NewClusterSubject> = {
  name: "eks/ipv6-needs-nitro",
  severity: "error",
  summary: "A node group of an IPv6 cluster has an instance type that is not built on Nitro.",
  check: eachNodeGroup(function* ({ instanceTypes }, { cluster }) {
    if (cluster.ipFamily !== "ipv6") return;
    for (const [index, type] of instanceTypes.entries()) {
      if (instanceType(type)?.hypervisor !== "xen") continue;
      yield {
        path: ["instanceTypes", index],
        message: `A ${type} runs on Xen, and only Nitro instances take the prefixes that IPv6 pods get their addresses from.`,
        fix: "Use a newer generation, such as t3, m5 or later.",
      };
    }
  }),
};
