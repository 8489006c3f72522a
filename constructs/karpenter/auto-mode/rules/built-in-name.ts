import { quote, type Rule } from "../../../core";
import { BUILT_IN_CLASS } from "../schema";
import type { AutoModeSubject } from ".";

export const builtInName: Rule<AutoModeSubject> = {
  name: "auto-mode/built-in-name",
  severity: "error",
  summary: "A pool or class has the name of one that EKS makes and owns.",
  *check({ autoMode: { nodePools, nodeClasses }, cluster }) {
    if (Object.hasOwn(nodeClasses, BUILT_IN_CLASS)) {
      const message = `EKS keeps the name ${quote(BUILT_IN_CLASS)} for the class of its built-in pools.`;
      yield { path: ["nodeClasses", BUILT_IN_CLASS], message, fix: "Choose another name." };
    }
    for (const name of cluster.capacity?.autoMode?.builtInPools ?? []) {
      if (!Object.hasOwn(nodePools, name)) continue;
      yield {
        path: ["nodePools", name],
        message: `EKS makes the pool ${quote(name)} itself, and it cannot be changed.`,
        fix: 'Choose another name, or take it out of "builtInPools".',
      };
    }
  },
};
