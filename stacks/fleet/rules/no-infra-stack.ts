import type { Rule } from "../../../constructs/core";
import { hasInfraStack, type ClusterSubject } from "./subject";

export const noInfraStack: Rule<ClusterSubject> = {
  name: "terraform/no-infra-stack",
  severity: "error",
  summary: "`terraform.infra` is set on a cluster that Keelson does not make.",
  *check({ spec }) {
    if (spec.terraform?.infra === undefined || hasInfraStack(spec)) return;
    yield {
      path: ["terraform", "infra"],
      message: "Keelson does not make this cluster, so it has no infra stack, and these blocks would be left out.",
      fix: 'Move them to "addons". If a profile gives them, write "infra: null" on this cluster.',
    };
  },
};
