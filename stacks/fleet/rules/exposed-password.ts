import type { Rule } from "../../../constructs/core";
import { partsOf } from "../intrinsics";
import type { ClusterSubject } from "./subject";

export const exposedPassword: Rule<ClusterSubject> = {
  name: "registry/exposed-password",
  severity: "error",
  summary: "A registry's password is written out, or comes from a variable that is not sensitive.",
  *check({ spec, fleet }) {
    for (const [host, { password }] of Object.entries(spec.registries ?? {})) {
      const isHidden = partsOf(password ?? "").some(
        (part) => typeof part !== "string" && (part.form === "$terraform" || fleet.variables[part.text]?.sensitive),
      );
      if (password === undefined || isHidden) continue;
      yield {
        path: ["registries", host, "password"],
        message: "This password could be read in the synthesized JSON, or in what Terraform prints.",
        fix: 'Write { $variable: NAME }, and declare that variable with "sensitive: true".',
      };
    }
  },
};
