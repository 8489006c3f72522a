import type { Rule } from "../../core";
import { missingOn } from "..";
import type { AddonSubject } from ".";

export const needsAws: Rule<AddonSubject> = {
  name: "addons/needs-aws",
  severity: "error",
  summary: "An add-on needs AWS, and the cluster is somewhere else.",
  *check(addon) {
    const { definition, settings, cluster } = addon;
    const missing = missingOn(addon, cluster.platform);
    if (missing === "aws") {
      yield {
        path: [],
        message: `${definition.name} works only on AWS, and Keelson can set it up only on a cluster of kind "eks".`,
        fix: 'Remove it. If this cluster is on EKS, give it the kind "eks" and "existing: true", or use the AwsAddon construct.',
      };
    } else if (missing === "role" || (settings.roleArn !== undefined && cluster.platform !== "eks")) {
      yield {
        path: [],
        message: `With these settings ${definition.name} needs an IAM role, which only a cluster of kind "eks" can give it.`,
        fix: `Remove the settings that name AWS resources, and ${cluster.platform === "gke" ? "name Google Cloud's instead" : 'pass its credentials through "values"'}.`,
      };
    }
  },
};
