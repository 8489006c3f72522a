import type { Rule } from "../../../../core";
import { instanceType } from "../../../instance-types";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

export const noEfa: Rule<NewClusterSubject> = {
  name: "eks/no-efa",
  severity: "error",
  summary: "A node group asks for EFA on an instance type that has none.",
  check: eachNodeGroup(function* ({ efa, instanceTypes }) {
    for (const [index, name] of efa ? instanceTypes.entries() : []) {
      if (instanceType(name)?.efaInterfaces !== 0) continue;
      yield {
        path: ["instanceTypes", index],
        message: `${name} has no Elastic Fabric Adapter, so it would not launch.`,
        fix: 'Use a type with EFA, which is mostly a family\'s largest, or remove "efa".',
      };
    }
  }),
};
