import { quote, type Rule } from "../../../../core";
import { conditionsOf, LABELS } from "../../../model/requirements";
import { isBefore, type PoolSubject } from "../subject";

export const misspeltLabel: Rule<PoolSubject> = {
  name: "karpenter/misspelt-label",
  severity: "warning",
  summary:
    "A requirement's key is nearly one of Karpenter's labels, so it only puts a label on the nodes and restricts nothing.",
  *check({ pool, karpenterVersion }) {
    for (const { key, keyPath } of conditionsOf(pool)) {
      if (LABELS.has(key) || keyPath.at(-1) !== "key" || /karpenter\.(sh|k8s\.aws)\//.test(key)) continue;
      const [domain = "", name] = key.split("/");
      const isNearby =
        /karpenter|^eks\.amazonaws\.com$/.test(domain) ||
        (/(kubernetes|k8s)\.io$/.test(domain) && !isBefore(karpenterVersion, "1.9"));
      const fold = (text = ""): string => text.toLowerCase().replace(/[-_]/g, "");
      const meant = isNearby ? [...LABELS.keys()].find((label) => fold(label.split("/")[1]) === fold(name)) : undefined;
      // Some label Spot nodes as EKS's node groups do, on purpose.
      if (meant === undefined || key === "eks.amazonaws.com/capacityType") continue;
      yield {
        path: keyPath,
        message: `Karpenter does not know ${quote(key)}: it would copy it to the nodes, and launch any instance.`,
        fix: `Did you mean ${quote(meant)}?`,
      };
    }
  },
};
