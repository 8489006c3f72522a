import { quote, suggest, type Rule } from "../../../constructs/core";
import type { IntendedDifference } from "../settings";

interface ParitySubject {
  readonly clusterNames: readonly string[];
  readonly parity?: { readonly intended: readonly IntendedDifference[] };
}

export const unknownParityCluster: Rule<ParitySubject> = {
  name: "parity/unknown-cluster",
  severity: "warning",
  summary: "An intended difference names a cluster that is not in the file.",
  *check({ parity, clusterNames }) {
    for (const [index, { clusters = [] }] of (parity?.intended ?? []).entries()) {
      for (const [place, name] of clusters.entries()) {
        if (clusterNames.includes(name)) continue;
        yield {
          path: ["parity", "intended", index, "clusters", place],
          message: `The file has no cluster ${quote(name)}, so no difference of it is accepted.`,
          fix: suggest(name, clusterNames),
        };
      }
    }
  },
};
