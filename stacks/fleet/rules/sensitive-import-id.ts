import { mapsAt, quote, type Rule } from "../../../constructs/core";
import { sensitiveIn } from "../terraform";
import type { ClusterSubject } from "./subject";

export const sensitiveImportId: Rule<ClusterSubject> = {
  name: "imports/sensitive-id",
  severity: "error",
  summary: "An import ID comes from a sensitive variable, which Terraform refuses.",
  *check(cluster) {
    for (const { path, map } of mapsAt(cluster.spec, "imports.*")) {
      for (const [address, id] of Object.entries(map)) {
        const secret = sensitiveIn(cluster, String(path[1]), id);
        if (secret === undefined) continue;
        const message = `A plan prints each import ID, so Terraform refuses the sensitive variable ${quote(secret)}.`;
        yield { path: [...path, address], message, fix: 'Remove "sensitive" from the variable, or write the ID out.' };
      }
    }
  },
};
