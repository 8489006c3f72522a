import type { Rule } from "../../core";
import type { ChosenAddon } from "../plan";

export const retired: Rule<ChosenAddon> = {
  name: "addons/retired",
  severity: "warning",
  summary: "An add-on is retired upstream and gets no security fixes.",
  *check({ definition: { name, retired } }) {
    if (retired === undefined) return;
    yield {
      path: [],
      message: `${name} is retired: it has had no fixes since ${retired.since}.`,
      fix: `Move to ${retired.successor}, or waive this rule.`,
    };
  },
};
