import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";

const DRIVER = "aws-ebs-csi-driver";

/** For the EKS add-on. `addons/not-on-fargate` judges the chart of the same name. */
export const ebsWithoutNodes: Rule<NewClusterSubject> = {
  name: "eks/ebs-without-nodes",
  severity: "warning",
  summary:
    "The EBS driver is under `eksAddons` on a cluster that has only Fargate, whose pods cannot mount EBS volumes.",
  *check({ cluster, resolved }) {
    if (!cluster.eksAddons[DRIVER] || cluster.autoMode || resolved.installed.some(({ nodes }) => nodes)) return;
    if (Object.keys(cluster.nodeGroups).length > 0 || Object.keys(cluster.fargateProfiles).length === 0) return;
    yield {
      path: ["eksAddons", DRIVER],
      message: "Pods on Fargate cannot mount EBS volumes, and this cluster has no other nodes.",
      fix: 'Add a node group, or use "aws-efs-csi-driver" under "eksAddons".',
    };
  },
};
