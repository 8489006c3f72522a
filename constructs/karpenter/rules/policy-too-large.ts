import { hasToken, known, type Rule } from "../../core";
import { INLINE_POLICY_LIMIT } from "../../aws/fields";
import { controllerPolicySize } from "../permissions";
import type { KarpenterSubject } from ".";

export const policyTooLarge: Rule<KarpenterSubject> = {
  name: "karpenter/policy-too-large",
  severity: "error",
  summary: "The controller's policy is past the 10,240 characters that a role's inline policies share.",
  *check({ karpenter, cluster }) {
    if (hasToken([cluster.name, karpenter.policyStatements])) return;
    const size = controllerPolicySize(karpenter, { ...cluster, region: known(cluster.region) });
    if (size <= INLINE_POLICY_LIMIT) return;
    yield {
      path: ["policyStatements"],
      message: `With these statements the controller's policy has about ${size} characters, and IAM takes ${INLINE_POLICY_LIMIT}.`,
      fix: `Shorten them by ${size - INLINE_POLICY_LIMIT} characters, or move some to a managed policy on the role.`,
    };
  },
};
