import type { Rule } from "../../../core";
import type { GkeAccessSpec } from "../schema";

export const nobodyToImpersonate: Rule<GkeAccessSpec> = {
  name: "gke/nobody-to-impersonate",
  severity: "error",
  summary: "Logging in by impersonation needs a service account.",
  *check({ auth, impersonateServiceAccount }) {
    if (auth !== "impersonate" || impersonateServiceAccount !== undefined) return;
    yield {
      path: ["auth"],
      message: "No service account is named to impersonate.",
      fix: 'Add "impersonateServiceAccount", or use "exec".',
    };
  },
};
