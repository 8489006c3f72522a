import type { Rule } from "../../core";
import type { AddonSubject } from ".";

export const addonNotOnFargate: Rule<AddonSubject> = {
  name: "addons/not-on-fargate",
  severity: "error",
  summary: "An add-on is for EC2 nodes, and Fargate runs all of the cluster's pods.",
  *check({ definition, eks, resolved }) {
    if (definition.notOnFargate === undefined || !eks?.capacity?.fargate.length) return;
    if (resolved.nodes().some(({ kind }) => kind !== "Fargate")) return;
    yield {
      path: [],
      message: `Fargate ${definition.notOnFargate}, and this cluster has no other nodes.`,
      fix: `Add "nodeGroups" or "karpenter", or remove the add-on. To drop one that a profile holds, write "${definition.name}: null".`,
    };
  },
};
