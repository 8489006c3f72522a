import type { Rule } from "../../../constructs/core";
import { isBootstrapped, type BootstrapSubject } from "./subject";

export const secondIdentity: Rule<BootstrapSubject> = {
  name: "bootstrap/second-identity",
  severity: "error",
  summary: "A cluster that is bootstrapped has `assumeRole` or `impersonateServiceAccount`.",
  *check(cluster) {
    if (!isBootstrapped(cluster)) return;
    for (const key of ["assumeRole", "impersonateServiceAccount"] as const) {
      if (cluster.spec[key] === undefined) continue;
      yield {
        path: [key],
        message: "A plan would take this identity as an apply does, so it could write.",
        fix: `Remove "${key}". The bootstrap stacks give the cluster two roles in its own account or project.`,
      };
    }
  },
};
