import { known, type Rule } from "../../../core";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

export const nodeGroupSize: Rule<NewClusterSubject> = {
  name: "eks/node-group-size",
  severity: "error",
  summary: "A node group's sizes contradict each other.",
  check: eachNodeGroup(function* (group) {
    const [min, max, desired] = [group.min, group.max, group.desired].map(known);
    if (min !== undefined && max !== undefined && min > max) {
      yield {
        path: ["min"],
        message: `"min" is ${min}, which is more than "max", ${max}.`,
        fix: 'Lower "min" or raise "max".',
      };
    } else if (desired !== undefined && (desired < (min ?? 0) || desired > (max ?? Infinity))) {
      yield {
        path: ["desired"],
        message: `${desired} is not between "min" and "max".`,
        fix: 'Correct it, or remove it to start at "min".',
      };
    }
  }),
};
