import { isToken, minorsBehind, type Rule } from "../../../../core";
import { NODE_SKEW } from "../../fields";
import type { NewClusterSubject } from "../../rules/subject";

export const addonVersionSkew: Rule<NewClusterSubject> = {
  name: "eks/addon-version-skew",
  severity: "error",
  summary: "The version of kube-proxy is ahead of the cluster's, or too far behind it.",
  *check({ cluster: { eksAddons, kubernetesVersion } }) {
    const own = /^v(1\.\d+)\./.exec((eksAddons["kube-proxy"] || undefined)?.version ?? "")?.[1];
    if (own === undefined || isToken(kubernetesVersion)) return;
    const behind = minorsBehind(own, kubernetesVersion);
    if (behind >= 0 && behind <= NODE_SKEW) return;
    yield {
      path: ["eksAddons", "kube-proxy", "version"],
      message: `EKS offers no kube-proxy ${own} for a cluster of ${kubernetesVersion}.`,
      fix: `Use a version that starts with "v${kubernetesVersion}.", or "default".`,
    };
  },
};
