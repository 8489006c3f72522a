import { known } from "../../../../core/tokens";
import type { Rule } from "../../../../core/rule";
import type { ClassSubject } from "../subject";

const VERSION_IN_NAME =
  /^(?:amazon-eks-\S*?-|bottlerocket-aws-k8s-|\/aws\/service\/(?:eks\/optimized-ami\/|bottlerocket\/aws-k8s-))1\.(\d\d)[-/]/;
const MOST_VERSIONS_BEHIND = 3;

export const imageVersionSkew: Rule<ClassSubject> = {
  name: "karpenter/image-version-skew",
  severity: "warning",
  summary: "An image's name shows a Kubernetes version that is newer than the cluster's, or more than three behind it.",
  *check({ nodeClass, cluster }) {
    const minor = Number(known(cluster.kubernetesVersion)?.split(".")[1]);
    for (const [index, { name, ssmParameter }] of nodeClass.amiSelectorTerms.entries()) {
      const own = Number(VERSION_IN_NAME.exec(known(ssmParameter ?? name) ?? "")?.[1]);
      if (!(own > minor || own < minor - MOST_VERSIONS_BEHIND)) continue;
      yield {
        path: ["amiSelectorTerms", index],
        message: `This image has the kubelet of 1.${own}, which a 1.${minor} control plane does not support.`,
        fix: `Select an image for 1.${minor}, or use an alias, which follows the cluster.`,
      };
    }
  },
};
