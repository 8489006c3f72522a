import type { GkeSpec } from "../schema";
import type { Rule } from "../../../core";

export const rolesOnExistingAccount: Rule<GkeSpec> = {
  name: "gke/roles-on-existing-account",
  severity: "error",
  summary: "Keelson grants roles only to a service account that it makes.",
  *check({ nodeServiceAccount: { email, roles } }) {
    if (email === undefined || roles.length === 0) return;
    yield {
      path: ["nodeServiceAccount", "roles"],
      message:
        "Keelson grants nothing to an account that exists, because a destroy would take the roles from its other users too.",
      fix: 'Grant them where the account is managed, or remove "email".',
    };
  },
};
