import { awsEbsCsiDriver } from "../catalogue/aws-ebs-csi-driver";
import { valueAt } from "../../core/maps";
import { keyOutside } from "../../aws/key-region";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const keyElsewhere: Rule<AddonSubject> = {
  name: "addons/key-in-another-region",
  severity: "error",
  summary: "The key for EBS volumes is not in the cluster's region.",
  check: ({ definition, settings, cluster }) =>
    definition.name === awsEbsCsiDriver.name
      ? keyOutside(cluster.region, valueAt(settings, ["kmsKeyArn"]), ["kmsKeyArn"])
      : [],
};
