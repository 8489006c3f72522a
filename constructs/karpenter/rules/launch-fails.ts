// Only a warning: a pod that is larger, or that asks for other types, may get a node.
import { valueAt, type Rule } from "../../core";
import type { Installable, InstalledSubject } from "../../kubernetes/installable";
import { barePod, whyPending } from "../../kubernetes/scheduling/placement";
import { allowsAbsence, conditionsOf, isComparison, REQUIREMENTS, validRequirements } from "../model/requirements";
import type { KarpenterSpec } from "../schema";

export const launchFails: Rule<InstalledSubject<Installable & { readonly karpenter: KarpenterSpec }>> = {
  name: "karpenter/launch-fails",
  severity: "warning",
  summary: "A pool launches no node for an ordinary pod, by `minValues` or by a comparison beside `NotIn`.",
  *check({ self }) {
    for (const [name, pool] of Object.entries(self.karpenter.nodePools)) {
      if (!Array.isArray(valueAt(pool, REQUIREMENTS))) continue;
      // Listing a pool's instance types is slow, so only pools with these requirements are tried. Other rules cover the
      // rest.
      const suspect =
        conditionsOf(pool).find(({ minValues }) => minValues !== undefined) ??
        [...validRequirements(pool).values()].find((all) => allowsAbsence(all) && all.some(isComparison))?.[0];
      const provider = suspect && self.nodes?.().find((one) => one.name === name);
      if (!provider) continue;
      const pod = {
        ...barePod({ name, namespace: "", podLabels: {} }),
        tolerations: [{ operator: "Exists" as const }],
      };
      const why = whyPending(pod, [{ ...provider, refuses: undefined }]);
      if (why === undefined) continue;
      yield {
        path: ["nodePools", name, ...suspect.path],
        message: `A small pod would stay pending. ${why}`,
        fix: suspect.minValues
          ? "Lower minValues, or move it to another label."
          : "Allow instance types that have the label.",
      };
    }
  },
};
