import type { Rule } from "../../core";
import { isKarpenter } from "../../karpenter/installable";
import type { AddonSubject } from ".";

export const twoInterruptionHandlers: Rule<AddonSubject> = {
  name: "addons/two-interruption-handlers",
  severity: "error",
  summary: "The termination handler and Karpenter would both drain a node on one event.",
  *check({ definition, settings, resolved }) {
    if (definition.drainsOn?.(settings) !== "all" || !resolved.installed.some(isKarpenter)) return;
    yield {
      path: [],
      message: "Karpenter handles interruptions itself, so both would drain the same node.",
      fix: 'Remove the handler, or set "events: rebalance" to give it only what Karpenter does not act on.',
    };
  },
};
