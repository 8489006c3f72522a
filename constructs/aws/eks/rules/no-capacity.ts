import type { Rule } from "../../../core";
import { lacksCapacity, type NewClusterSubject } from "./subject";

export const noCapacity: Rule<NewClusterSubject> = {
  name: "eks/no-capacity",
  severity: "error",
  summary: "Charts are to be installed on a cluster that starts with nowhere to run a pod.",
  *check(subject) {
    if (!lacksCapacity(subject)) return;
    yield {
      path: ["nodeGroups"],
      message: "The cluster starts with no node, so its charts would wait for their pods until they timed out.",
      fix: 'Give a node group a "min" or "desired" of 1 or more, or add a Fargate profile.',
    };
  },
};
