import type { Rule } from "../../../constructs/core";
import { hasEphemeralClientConfig } from "../../fleet/registries";
import { isBootstrapped, type BootstrapSubject } from "./subject";

export const storedToken: Rule<BootstrapSubject> = {
  name: "bootstrap/stored-token",
  severity: "error",
  summary: "A GKE cluster that is bootstrapped would be applied with the plan account's access token.",
  *check(cluster) {
    const { spec, fleet } = cluster;
    if (!isBootstrapped(cluster) || spec.kind !== "gke" || spec.auth === "exec" || hasEphemeralClientConfig(fleet))
      return;
    yield {
      path: ["providerVersions", "google"],
      message:
        "Before 7.10.0 the google provider stores its access token in the plan. The apply would reach the cluster as the plan's account, which cannot write.",
      fix: 'Set providerVersions.google to "~> 7.10".',
    };
  },
};
