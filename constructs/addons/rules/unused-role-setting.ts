import { quote, type Finding, type Rule } from "../../core";
import { identityOf } from "../identity";
import type { AddonSubject } from ".";

const NEW_ROLE = ["roleName", "permissionsBoundary", "statements"] as const;

export const unusedRoleSetting: Rule<AddonSubject> = {
  name: "addons/unused-role-setting",
  severity: "error",
  summary: "A setting for a role or service account would have no effect.",
  *check(addon) {
    const { definition, settings, eks } = addon;
    const given = {
      roleName: settings.roleName !== undefined,
      statements: settings.statements.length > 0,
      permissionsBoundary: settings.permissionsBoundary !== undefined,
      roleArn: settings.roleArn !== undefined,
      serviceAccount: settings.serviceAccount.name !== undefined || settings.serviceAccount.existing,
    };
    const identity = eks ? identityOf(addon, eks) : settings.identity;
    const unused = (keys: readonly (keyof typeof given)[], why: string, or: string): Finding[] =>
      keys
        .filter((key) => given[key])
        .map((key) => ({ path: [key], message: `${quote(key)} has no effect: ${why}.`, fix: `Remove it, or ${or}.` }));

    if (definition.serviceAccount === undefined) {
      const why = `${definition.name} has no one service account that Keelson manages`;
      yield* unused([...NEW_ROLE, "roleArn", "serviceAccount"], why, 'use "values" and a workload role');
    } else if (identity === "none") {
      yield* unused([...NEW_ROLE, "roleArn"], 'the identity is "none"', "choose an identity");
    } else if (identity === "irsa" && settings.serviceAccount.existing) {
      const why = "under IRSA an existing service account keeps the role that it is annotated with";
      yield* unused(NEW_ROLE, why, 'remove "existing" and set "adopt"');
    } else if (given.roleArn) {
      yield* unused(NEW_ROLE, "an existing role is never changed", 'remove "roleArn"');
    }
  },
};
