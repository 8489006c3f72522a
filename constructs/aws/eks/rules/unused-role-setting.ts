import { quote, unlessEmpty, type Rule } from "../../../core";
import { hasOwnPolicy, listedAddons } from "../addons/schema";
import type { NewClusterSubject } from "./subject";

export const settingOfExistingRole: Rule<NewClusterSubject> = {
  name: "eks/unused-role-setting",
  severity: "error",
  summary: "A setting is for a role that Keelson makes, and the role is one that exists.",
  *check({ cluster }) {
    const { clusterRoleArn, clusterRoleName, clusterPolicies } = cluster;
    for (const [key, value] of Object.entries({ clusterRoleName, clusterPolicies: unlessEmpty(clusterPolicies) })) {
      if (clusterRoleArn === undefined || value === undefined) continue;
      yield {
        path: [key],
        message: `Keelson never changes the role in "clusterRoleArn", so ${quote(key)} would do nothing.`,
        fix: "Remove one of the two.",
      };
    }
    for (const [name, addon] of listedAddons(cluster.eksAddons)) {
      if (!hasOwnPolicy(addon) || (addon.roleArn === undefined && addon.identity !== "none")) continue;
      yield {
        path: ["eksAddons", name],
        message: 'Keelson makes no role for this add-on, so its "policyArns" and "statements" would do nothing.',
        fix: 'Remove them, or remove "roleArn" and "identity: none".',
      };
    }
  },
};
