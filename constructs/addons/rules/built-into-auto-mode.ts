import type { Rule } from "../../core";
import type { AddonSubject } from ".";

export const builtIntoAutoMode: Rule<AddonSubject> = {
  name: "addons/built-into-auto-mode",
  severity: "error",
  summary: "EKS Auto Mode does by itself what an add-on is for, and runs all of the cluster's nodes.",
  *check({ definition, eks }) {
    const { autoMode, nodeGroups = {}, fargate = [] } = eks?.capacity ?? {};
    if (definition.builtIntoAutoMode === undefined || autoMode === undefined) return;
    if (Object.keys(nodeGroups).length > 0 || fargate.length > 0) return;
    yield {
      path: [],
      message: `Auto Mode ${definition.builtIntoAutoMode}.`,
      fix: `Remove the add-on, or write "${definition.name}: null" for one that a profile holds. To run both, waive this rule.`,
    };
  },
};
