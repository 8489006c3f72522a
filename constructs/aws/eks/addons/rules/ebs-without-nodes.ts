import type { Rule } from "../../../../core";
import type { Installable } from "../../../../kubernetes/installable";
import type { NewClusterSubject } from "../../rules/subject";

const DRIVER = "aws-ebs-csi-driver";

/** With `self` it judges that, and else the cluster's own EKS add-ons. */
export const ebsWithoutNodes: Rule<NewClusterSubject & { readonly self?: Installable }> = {
  name: "eks/ebs-without-nodes",
  severity: "warning",
  summary: "The EBS driver is on a cluster that has only Fargate, whose pods cannot mount EBS volumes.",
  *check({ cluster, resolved, self }) {
    const isDriver = self ? self.section === "addons" && self.software.includes(DRIVER) : cluster.eksAddons[DRIVER];
    if (!isDriver || cluster.autoMode || resolved.installed.some(({ nodes }) => nodes)) return;
    if (Object.keys(cluster.nodeGroups).length > 0 || Object.keys(cluster.fargateProfiles).length === 0) return;
    yield {
      path: self ? [] : ["eksAddons", DRIVER],
      message: "Pods on Fargate cannot mount EBS volumes, and this cluster has no other nodes.",
      fix: 'Add a node group, or use "aws-efs-csi-driver" under "eksAddons".',
    };
  },
};
