import { known, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";
import { NODE_SKEW } from "../../../../aws/eks/fields";
import { versionInName } from "../../../upgrade";

export const imageVersionSkew: Rule<ClassSubject> = {
  name: "karpenter/image-version-skew",
  severity: "warning",
  summary: "An image's name shows a Kubernetes version that is newer than the cluster's, or more than three behind it.",
  *check({ nodeClass, cluster }) {
    const minor = Number(known(cluster.kubernetesVersion)?.split(".")[1]);
    for (const [index, term] of nodeClass.amiSelectorTerms.entries()) {
      const own = Number(versionInName(term)?.split(".")[1]);
      if (!(own > minor || own < minor - NODE_SKEW)) continue;
      yield {
        path: ["amiSelectorTerms", index],
        message: `This image has the kubelet of 1.${own}, which a 1.${minor} control plane does not support.`,
        fix: `Select an image for 1.${minor}, or use an alias, which follows the cluster.`,
      };
    }
  },
};
