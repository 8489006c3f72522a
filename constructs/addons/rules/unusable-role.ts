import { fargateTakes } from "../../aws/eks/fargate";
import { policyFaults } from "../../aws/iam/policy";
import { quote, type Rule } from "../../core";
import { DNS_SUBDOMAIN } from "../../kubernetes/fields";
import type { WorkloadRoleSubject } from ".";
import { NO_AGENT } from "./pod-identity-on-fargate";

export const unusableRole: Rule<WorkloadRoleSubject> = {
  name: "workload-roles/unusable",
  severity: "error",
  summary: "IAM or Kubernetes would refuse a workload role, or its pods could not use it.",
  *check({ id, role, facts }) {
    yield* policyFaults(role.statements);
    if (facts && role.identity === "pod-identity" && fargateTakes(facts, role.namespace)) yield NO_AGENT;
    if (role.serviceAccount.name === undefined && !DNS_SUBDOMAIN.test(id)) {
      yield {
        path: ["serviceAccount"],
        message: `The service account would be named ${quote(id)}, which Kubernetes refuses.`,
        fix: 'Give it a "name".',
      };
    }
  },
};
