import { authOf } from "../schema";
import type { Rule } from "../../../core/rule";
import type { AccessSubject } from "./subject";

export const tokenInState: Rule<AccessSubject> = {
  name: "gke/token-in-state",
  severity: "warning",
  summary: "With auth: token, google 6.x keeps an access token in the plan and the state.",
  *check(access) {
    if (authOf(access, access.isRemote) !== "token" || access.hasEphemeralToken) return;
    const why = access.auth === undefined ? 'With the "cloud" backend, "auth" defaults to "token". ' : "";
    yield {
      path: ["auth"],
      message: `${why}Before 7.10 the google provider keeps that token in the plan and the state, and a plan applied an hour later fails.`,
      fix: 'Set providerVersions.google to "~> 7.10", or give "impersonateServiceAccount" and use "auth: impersonate".',
    };
  },
};
