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
      message: `${why}The google provider keeps that token in the plan and the state, and a plan applied an hour later fails.`,
      fix: 'Give "impersonateServiceAccount" and use "auth: impersonate", whose token is never stored.',
    };
  },
};
