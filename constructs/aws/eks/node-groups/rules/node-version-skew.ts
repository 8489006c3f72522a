import { isToken, minorsBehind, type Rule } from "../../../../core";
import { NODE_SKEW } from "../../fields";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

export const nodeVersionSkew: Rule<NewClusterSubject> = {
  name: "eks/node-version-skew",
  severity: "error",
  summary: "A node group's Kubernetes version is ahead of the cluster's, or too far behind it.",
  check: eachNodeGroup(function* ({ kubernetesVersion: own }, { cluster: { kubernetesVersion } }) {
    if (own === undefined || isToken(own) || isToken(kubernetesVersion)) return;
    const behind = minorsBehind(own, kubernetesVersion);
    if (behind >= 0 && behind <= NODE_SKEW) return;
    yield {
      path: ["kubernetesVersion"],
      message: `Nodes of ${own} cannot run under a control plane of ${kubernetesVersion}.`,
      fix: `Use the cluster's version, or one of the ${NODE_SKEW} before it.`,
    };
  }),
};
