import type { Rule } from "../../../../core";
import { aliasOf, type ClassSubject } from "../subject";

export const latestImage: Rule<ClassSubject> = {
  name: "production/latest-image",
  severity: "error",
  summary: "A node class follows the latest image, so an AWS release replaces its nodes untested.",
  *check({ nodeClass, cluster }) {
    const { family = "", version } = (cluster.production && aliasOf(nodeClass)) || {};
    // A Windows alias takes no other version.
    if (version !== "latest" || family.startsWith("windows")) return;
    yield {
      path: ["amiSelectorTerms", 0, "alias"],
      message: "Each image that AWS publishes replaces these nodes, with no review and no trial.",
      fix: `Pin a release after "${family}@", and raise it in a pull request.`,
    };
  },
};
