import type { Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

export const roleNeedsIam: Rule<ClassSubject> = {
  name: "karpenter/role-needs-iam",
  severity: "error",
  summary: "On a cluster with no way to the internet, a node class names a role, for which Karpenter must call IAM.",
  *check({ nodeClass, cluster }) {
    if (!cluster.isolated || nodeClass.role === undefined) return;
    yield {
      path: ["role"],
      message: "Karpenter cannot reach IAM to make this role's instance profile, so the class would never be ready.",
      fix: 'Name an "instanceProfile" instead, or remove the key to use the one that Keelson makes.',
    };
  },
};
