import type { Rule } from "../../../constructs/core/rule";
import type { EksContentsSubject } from "./subject";

const DRIVER = "aws-ebs-csi-driver";

export const ebsWithoutNodes: Rule<EksContentsSubject> = {
  name: "eks/ebs-without-nodes",
  severity: "warning",
  summary: "The EBS driver is on a cluster that has only Fargate, whose pods cannot mount EBS volumes.",
  *check({ spec }) {
    if (spec.existing || spec.karpenter || spec.autoMode || Object.keys(spec.nodeGroups).length > 0) return;
    if (Object.keys(spec.fargateProfiles).length === 0) return;
    for (const section of ["addons", "eksAddons"] as const) {
      if (!spec[section][DRIVER]) continue;
      yield {
        path: [section, DRIVER],
        message: "Pods on Fargate cannot mount EBS volumes, and this cluster has no other nodes.",
        fix: 'Add a node group, or use "aws-efs-csi-driver" under "eksAddons".',
      };
    }
  },
};
