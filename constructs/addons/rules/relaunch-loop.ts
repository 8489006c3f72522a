import type { Rule } from "../../core";
import { isKarpenter } from "../../karpenter/installable";
import type { AddonSubject } from ".";

export const relaunchLoop: Rule<AddonSubject> = {
  name: "addons/relaunch-loop",
  severity: "warning",
  summary:
    "Draining on rebalance recommendations can make Karpenter launch and lose the same instance again and again.",
  *check({ definition, settings, resolved }) {
    if (definition.drainsOn?.(settings) !== "rebalance") return;
    const path = ["events"];
    yield resolved.installed.some(isKarpenter)
      ? {
          path,
          message:
            "Karpenter may replace a drained node with the same instance type in the same zone, which gets the same recommendation: a loop of draining and relaunching.",
          fix: "Let the NodePools choose among many instance types and zones, and waive this rule.",
        }
      : {
          path,
          message:
            "This drains only Karpenter's nodes, with a risk of a relaunch loop, and Keelson puts no Karpenter on this cluster.",
          fix: 'Remove "events", or waive this rule if Karpenter came some other way.',
        };
  },
};
