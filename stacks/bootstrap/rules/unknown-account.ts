import { known, type Rule } from "../../../constructs/core";
import { isBootstrapped, type BootstrapSubject } from "./subject";

const NEEDED: Readonly<Record<string, readonly ("accountId" | "region" | "project")[]>> = {
  eks: ["accountId", "region"],
  gke: ["project"],
};

export const unknownAccount: Rule<BootstrapSubject> = {
  name: "bootstrap/unknown-account",
  severity: "error",
  summary: "A cluster that is bootstrapped does not state its AWS account and region, or its Google project.",
  *check(cluster) {
    if (!isBootstrapped(cluster)) return;
    for (const key of NEEDED[cluster.spec.kind] ?? []) {
      if (known(cluster.spec[key]) !== undefined) continue;
      yield {
        path: [key],
        message: `The roles of this cluster's runs are named and granted at synth, which must know "${key}".`,
        fix: `Give "${key}" as text, not as a variable.`,
      };
    }
  },
};
