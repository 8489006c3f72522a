import type { ClusterApiSpec } from "../template";
import { longestClusterName } from "../names";
import type { Rule } from "../../core";

export const clusterNameTooLong: Rule<ClusterApiSpec> = {
  name: "cluster-api/name-too-long",
  severity: "error",
  summary: "A declared cluster's name is too long for the names that are made from it.",
  *check({ clusters, templates }) {
    for (const [name, { template }] of Object.entries(clusters)) {
      const settings = Object.hasOwn(templates, template) ? templates[template] : undefined;
      const longest = settings ? longestClusterName(settings) : Infinity;
      if (name.length <= longest) continue;
      yield {
        path: ["clusters", name],
        message: `This name has ${name.length} characters. The names of its pools or its release leave room for ${longest}.`,
        fix: `Use at most ${longest} characters.`,
      };
    }
  },
};
