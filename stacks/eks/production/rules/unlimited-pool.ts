import type { Rule } from "../../../../constructs/core/rule";
import { unlessEmpty } from "../../../../constructs/core/maps";
import type { EksClusterSpec } from "../../schema";

export const unlimitedPool: Rule<EksClusterSpec> = {
  name: "production/unlimited-pool",
  severity: "error",
  summary: "A NodePool has no limits, so pending pods can raise the bill without bound.",
  *check({ karpenter, autoMode }) {
    for (const [section, owner] of Object.entries({ karpenter, autoMode })) {
      for (const [name, { limits, replicas }] of Object.entries((owner || undefined)?.nodePools ?? {})) {
        if (unlessEmpty(limits) !== undefined || replicas !== undefined) continue;
        yield {
          path: [section, "nodePools", name],
          message: "This pool launches nodes for as long as pods are pending.",
          fix: 'Give it "limits", such as { cpu: 1000 }.',
        };
      }
    }
  },
};
