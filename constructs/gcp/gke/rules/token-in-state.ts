import type { Rule } from "../../../core";
import type { AccessSubject } from ".";

export const tokenInState: Rule<AccessSubject> = {
  name: "gke/token-in-state",
  severity: "warning",
  summary: "With auth: token, google 6.x keeps an access token in the plan and the state.",
  *check({ storesToken }) {
    if (!storesToken) return;
    yield {
      path: ["auth"],
      message:
        'Terraform logs in with "auth: token". Before 7.10 the google provider keeps that token in the plan and the state, and a plan applied an hour later fails.',
      fix: 'Set providerVersions.google to "~> 7.10", or give "impersonateServiceAccount" and use "auth: impersonate".',
    };
  },
};
