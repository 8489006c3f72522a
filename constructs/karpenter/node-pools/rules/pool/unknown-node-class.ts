import { isToken, quote, suggest, type Rule } from "../../../../core";
import type { PoolSubject } from "../subject";

export const unknownNodeClass: Rule<PoolSubject> = {
  name: "karpenter/unknown-node-class",
  severity: "error",
  summary: "A NodePool names a node class that is not among `nodeClasses`.",
  *check({ pool, nodeClasses }) {
    const { name } = pool.template.spec.nodeClassRef;
    if (isToken(name) || Object.hasOwn(nodeClasses, name)) return;
    yield {
      path: ["template", "spec", "nodeClassRef", "name"],
      message: `There is no node class ${quote(name)}, so this pool would never launch a node.`,
      fix: suggest(name, Object.keys(nodeClasses), "Add it under nodeClasses."),
    };
  },
};
