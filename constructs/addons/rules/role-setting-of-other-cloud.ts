import { fargateTakes } from "../../aws/eks/fargate";
import { quote, type Finding, type Rule } from "../../core";
import { gkeWorkloadRoleSchema, googleShape } from "../workload-roles/schema";
import type { WorkloadRoleSubject } from ".";

const NEW_ROLE = ["statements", "policyArns", "roleName", "permissionsBoundary"];

export const roleSettingOfOtherCloud: Rule<WorkloadRoleSubject> = {
  name: "workload-roles/unused-setting",
  severity: "error",
  summary:
    "A workload role's setting is for the other cloud, or would change a role or Google service account that exists.",
  *check({ role, facts, isOnGke }) {
    const given = Object.entries(role).filter(
      ([, value]) => value && (typeof value !== "object" || Object.keys(value).length > 0),
    );
    for (const [key] of given) {
      const unused = (why: string, fix: string): Finding => ({
        path: [key],
        message: `${quote(key)} has no effect: ${why}.`,
        fix,
      });
      if (facts && key in googleShape) yield unused("it is for GKE", 'Use "statements" or "policyArns".');
      else if (isOnGke && !(key in gkeWorkloadRoleSchema.shape)) {
        yield unused("it is for EKS", 'Remove it. On GKE, "roles", "secrets" and "buckets" give permissions.');
      } else if (isOnGke && role.googleServiceAccount && key in googleShape && key !== "googleServiceAccount") {
        yield unused("Keelson grants nothing to an account that exists", 'Remove it, or "googleServiceAccount".');
      } else if (role.roleArn && NEW_ROLE.includes(key)) {
        yield unused("an existing role is never changed", 'Remove it, or "roleArn".');
      } else if (
        key === "targetRoleArn" &&
        (role.identity === "irsa" || (facts && fargateTakes(facts, role.namespace)))
      ) {
        yield unused(
          "only Pod Identity assumes a second role",
          'With IRSA, give the other account\'s role as "roleArn".',
        );
      }
    }
  },
};
