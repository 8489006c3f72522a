import type { ClusterApiSpec } from "../template";
import { quote, suggest, type Rule } from "../../core";

export const unknownTemplate: Rule<ClusterApiSpec> = {
  name: "cluster-api/unknown-template",
  severity: "error",
  summary: "A declared cluster names a template that is not there.",
  *check({ clusters, templates }) {
    for (const [name, { template }] of Object.entries(clusters)) {
      if (Object.hasOwn(templates, template)) continue;
      yield {
        path: ["clusters", name, "template"],
        message: `There is no template ${quote(template)}.`,
        fix: suggest(template, Object.keys(templates), 'Add it under "templates".'),
      };
    }
  },
};
