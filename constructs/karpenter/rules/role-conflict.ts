import type { Rule } from "../../core";
import type { KarpenterSubject } from ".";

export const roleConflict: Rule<KarpenterSubject> = {
  name: "karpenter/role-conflict",
  severity: "error",
  summary: "Two role settings contradict each other.",
  *check({ karpenter: { controllerRoleName, nodeRoleName, nodeRoleArn, nodePolicies } }) {
    if (nodeRoleName !== undefined && nodeRoleName.toLowerCase() === controllerRoleName?.toLowerCase()) {
      yield {
        path: ["nodeRoleName"],
        message: "The controller's role has this name too, and IAM ignores case.",
        fix: "Give the two roles different names.",
      };
    }
    if (nodeRoleArn === undefined) return;
    if (nodeRoleName !== undefined) {
      yield {
        path: ["nodeRoleName"],
        message: 'This names a new role, and "nodeRoleArn" one that exists.',
        fix: "Keep one of the two.",
      };
    }
    if (Object.keys(nodePolicies).length > 0) {
      yield {
        path: ["nodePolicies"],
        message: "Keelson does not change a role that it did not make, so these would not be attached.",
        fix: "Attach them where the role is defined.",
      };
    }
  },
};
