import { policyFaults } from "../../aws/iam/policy";
import type { Rule } from "../../core";
import { statementsOf } from "../plan";
import type { AddonSubject } from ".";

export const invalidPolicy: Rule<AddonSubject> = {
  name: "addons/invalid-policy",
  severity: "error",
  summary: "A role's statements are more than IAM allows, or share an ID.",
  *check(addon) {
    if (addon.settings.roleArn === undefined && addon.granted) {
      yield* policyFaults(statementsOf(addon, addon.cluster), addon.settings.statements.length);
    }
  },
};
