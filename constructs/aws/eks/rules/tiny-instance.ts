import { addressesOf } from "../networking/vpc-cni";
import type { Rule } from "../../../core";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

export const tinyInstance: Rule<NewClusterSubject> = {
  name: "eks/tiny-instance",
  severity: "warning",
  summary: "An instance type has room for almost no pods beside those that every node runs.",
  check: eachNodeGroup(function* ({ instanceTypes }, { cluster }) {
    const index = instanceTypes.findIndex((type) => /^t\w+\.(nano|micro)$/.test(type));
    if (index < 0 || addressesOf(cluster).prefixDelegation !== false) return;
    yield {
      path: ["instanceTypes", index],
      message: `A ${instanceTypes[index]} has addresses for four pods, and the core add-ons take three on every node.`,
      fix: 'Use a "medium" size or larger.',
    };
  }),
};
