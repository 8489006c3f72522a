import { misspeltType } from "../../instance-types";
import type { Rule } from "../../../core";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

export const unknownGroupInstanceType: Rule<NewClusterSubject> = {
  name: "eks/unknown-instance-type",
  severity: "warning",
  summary: "A node group's instance type looks misspelt.",
  check: eachNodeGroup(function* ({ instanceTypes }) {
    for (const [index, type] of instanceTypes.entries()) yield* misspeltType(type, ["instanceTypes", index]);
  }),
};
