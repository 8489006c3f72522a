import { isToken, quote, suggest, type Rule } from "../../../../core";
import type { PoolSubject } from "../subject";

const RESOURCES = ["cpu", "memory", "ephemeral-storage", "pods", "nodes"];

export const unknownLimit: Rule<PoolSubject> = {
  name: "karpenter/unknown-limit",
  severity: "warning",
  summary: "A limit names a resource that no node has, and so limits nothing.",
  *check({ pool }) {
    for (const resource of Object.keys(pool.limits ?? {})) {
      if (isToken(resource) || RESOURCES.includes(resource) || /\/|^hugepages-/.test(resource)) continue;
      yield {
        path: ["limits", resource],
        message: `No node has a resource ${quote(resource)}, so this limits nothing.`,
        fix: /^gpus?$/i.test(resource) ? 'Did you mean "nvidia.com/gpu"?' : suggest(resource, RESOURCES),
      };
    }
  },
};
