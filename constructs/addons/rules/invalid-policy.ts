import { grantedIdentity } from "../on-eks";
import { statementsOf } from "../plan";
import { policyFaults } from "../../aws/iam/policy-faults";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const invalidPolicy: Rule<AddonSubject> = {
  name: "addons/invalid-policy",
  severity: "error",
  summary: "A role's statements are more than IAM allows, or share an ID.",
  *check(addon) {
    if (addon.site && addon.settings.roleArn === undefined && grantedIdentity(addon, addon.site)) {
      yield* policyFaults(statementsOf(addon, addon.cluster), addon.settings.statements.length);
    }
  },
};
