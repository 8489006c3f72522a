import type { Rule } from "../../../../constructs/core/rule";
import { aliasOf } from "../../../../constructs/karpenter/node-pools/rules/subject";
import type { EksClusterSpec } from "../../schema";

export const latestImage: Rule<EksClusterSpec> = {
  name: "production/latest-image",
  severity: "error",
  summary: "A node class follows the latest image, so an AWS release replaces its nodes untested.",
  *check({ karpenter }) {
    for (const [name, nodeClass] of Object.entries(karpenter?.nodeClasses ?? {})) {
      const { family = "", version } = aliasOf(nodeClass) ?? {};
      // A Windows alias takes no other version.
      if (version !== "latest" || family.startsWith("windows")) continue;
      yield {
        path: ["karpenter", "nodeClasses", name, "amiSelectorTerms", 0, "alias"],
        message: "Each image that AWS publishes replaces these nodes, with no review and no trial.",
        fix: `Pin a release after "${family}@", and raise it in a pull request.`,
      };
    }
  },
};
