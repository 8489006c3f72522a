import type { Rule } from "../../core";
import type { ResolvedCluster } from "../../kubernetes/cluster";

const SECTIONS = new Map([
  ["karpenter.sh NodePool", "nodePools"],
  ["karpenter.k8s.aws EC2NodeClass", "nodeClasses"],
]);

export const poolInManifests: Rule<ResolvedCluster> = {
  name: "karpenter/pool-in-manifests",
  severity: "warning",
  summary: "A NodePool or node class stands among manifests, where no rule checks it.",
  *check({ installed }) {
    for (const { objects, path } of installed) {
      for (const [index, { apiVersion, kind }] of objects.entries()) {
        const section = SECTIONS.get(`${apiVersion.split("/")[0]} ${kind}`);
        if (section === undefined) continue;
        yield {
          path: [...path, "objects", index],
          message: `This ${kind} is applied as written, so a mistake in it shows only in the apply, or as nodes that never come.`,
          fix: `Move its spec to Karpenter's "${section}". "keelson import" does that.`,
        };
      }
    }
  },
};
