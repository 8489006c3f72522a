import { isToken, quote, type Rule } from "../../../../core";
import type { PoolSubject } from "../subject";

export const duplicateTaint: Rule<PoolSubject> = {
  name: "karpenter/duplicate-taint",
  severity: "error",
  summary: "Two of a pool's taints and startup taints have the same key and effect.",
  *check({ pool }) {
    const seen = new Set<string>();
    for (const list of ["taints", "startupTaints"] as const) {
      for (const [index, { key, effect }] of (pool.template.spec[list] ?? []).entries()) {
        const taint = `${key}:${effect}`;
        if (seen.has(taint) && !isToken(key)) {
          yield {
            path: ["template", "spec", list, index],
            message: `The pool has the taint ${quote(taint)} already, so Karpenter would not use it.`,
            fix: "Keep one of the two.",
          };
        }
        seen.add(taint);
      }
    }
  },
};
