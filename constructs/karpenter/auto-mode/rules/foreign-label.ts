import { quote, suggest, type Rule } from "../../../core";
import { allows, AUTO_MODE_GROUP, awsLabel, conditionsOf, LABELS, OS } from "../../model/requirements";
import type { PoolSubject } from "../../node-pools/rules/subject";

/** Text with Karpenter's AWS labels written as Auto Mode's nodes have them. */
export function inAutoModeTerms(text: string): string {
  return text.replaceAll(awsLabel(""), `${AUTO_MODE_GROUP}/`);
}

export const foreignLabel: Rule<PoolSubject> = {
  name: "auto-mode/foreign-label",
  severity: "error",
  summary: "A pool selects by a label that Auto Mode's nodes do not have, such as one of `karpenter.k8s.aws`.",
  *check({ pool }) {
    for (const condition of conditionsOf(pool)) {
      const { key, written, keyPath: path } = condition;
      if (
        written.startsWith(awsLabel("")) ||
        (written.startsWith(`${AUTO_MODE_GROUP}/instance-`) && !LABELS.has(key))
      ) {
        const own = [...LABELS.keys()].filter((label) => label.startsWith(awsLabel(""))).map(inAutoModeTerms);
        const meant = inAutoModeTerms(written);
        const fix = own.includes(meant) ? `Write ${quote(meant)}.` : suggest(meant, own, "Remove it.");
        yield {
          path,
          message: `Auto Mode does not know ${quote(written)}, so it would not restrict the instances.`,
          fix,
        };
      } else if (key === OS && condition.values.includes("windows") && !allows([condition], "linux")) {
        yield { path, message: "Auto Mode runs only Linux.", fix: "Use a node group or Karpenter for Windows." };
      }
    }
  },
};
