import type { ChosenAddon } from "../plan";
import type { Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const twoInterruptionHandlers: Rule<AddonSetSubject> = {
  name: "addons/two-interruption-handlers",
  severity: "error",
  summary: "The termination handler and Karpenter would both drain a node on one event.",
  *check({ chosen, hasKarpenter }) {
    for (const handler of hasKarpenter ? handlersOf("all", chosen) : [])
      yield {
        path: pathOf(handler),
        message: "Karpenter handles interruptions itself, so both would drain the same node.",
        fix: 'Remove the handler, or set "events: rebalance" to give it only what Karpenter does not act on.',
      };
  },
};

export function handlersOf(events: "all" | "rebalance", chosen: readonly ChosenAddon[]): ChosenAddon[] {
  return chosen.filter(({ definition, settings }) => definition.drainsOn?.(settings) === events);
}
