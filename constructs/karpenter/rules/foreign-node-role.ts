import { known, quote, type Rule } from "../../core";
import { nodeRoleNaming } from "../permissions";
import type { KarpenterSubject } from ".";

export const foreignNodeRole: Rule<KarpenterSubject> = {
  name: "karpenter/foreign-node-role",
  severity: "warning",
  summary: "A node class names a role or instance profile that Keelson does not manage, so its nodes may not join.",
  *check({ karpenter, cluster }) {
    const own = nodeRoleNaming(karpenter, cluster).name;
    const passesRoles = karpenter.policyStatements.some(({ actions }) => actions.includes("iam:PassRole"));
    for (const [name, { role, instanceProfile }] of Object.entries(karpenter.nodeClasses)) {
      if (known(role) !== undefined && role !== own) {
        yield {
          path: ["nodeClasses", name, "role"],
          message: `Keelson neither makes ${quote(role)} nor gives it an access entry. Without one, its nodes never join.`,
          fix: 'Remove "role" to use Karpenter\'s node role, or name this one in "nodeRoleArn", or waive this rule if it has an entry.',
        };
      }
      if (known(instanceProfile) !== undefined && karpenter.nodeRoleArn === undefined && !passesRoles) {
        yield {
          path: ["nodeClasses", name, "instanceProfile"],
          message: `The controller may not pass the role in ${quote(instanceProfile)}, so it could launch no node.`,
          fix: 'Name that role in "nodeRoleArn", or allow "iam:PassRole" on it in "policyStatements".',
        };
      }
    }
  },
};
