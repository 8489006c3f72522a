import type { Rule } from "../../core";
import type { WorkloadRoleSubject } from ".";

export const roleNotOnEks: Rule<WorkloadRoleSubject> = {
  name: "workload-roles/not-on-eks",
  severity: "error",
  summary: "A workload role is asked for on a cluster that is on neither EKS nor GKE.",
  *check({ facts, isOnGke }) {
    if (facts || isOnGke) return;
    yield {
      path: [],
      message: 'Only a cluster of kind "eks" or "gke" can give its pods an IAM role.',
      fix: "Remove it.",
    };
  },
};
