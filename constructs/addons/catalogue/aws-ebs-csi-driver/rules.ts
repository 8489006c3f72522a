import { keyOutside } from "../../../aws/key-region";
import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";

export const keyElsewhere: Rule<AddonRuleSubject> = {
  name: "addons/key-in-another-region",
  severity: "error",
  summary: "The key for EBS volumes is not in the cluster's region.",
  check: ({ cluster, options }) => keyOutside(cluster.region, options.kmsKeyArn, ["kmsKeyArn"]),
};
