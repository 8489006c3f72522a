import { isToken, quote, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const duplicatePoolTaint: Rule<NodePoolSubject> = {
  name: "gke/duplicate-taint",
  severity: "error",
  summary: "A node cannot have two taints with the same key and effect.",
  *check({ pool: { taints } }) {
    for (const [index, { key, effect }] of taints.entries()) {
      if (isToken(key) || taints.findIndex((other) => other.key === key && other.effect === effect) === index) continue;
      yield {
        path: ["taints", index],
        message: `This pool has a ${effect} taint with the key ${quote(key)} already, and its nodes could not register with both.`,
        fix: "Remove one of the two.",
      };
    }
  },
};
