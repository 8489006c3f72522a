import type { Rule } from "../../../constructs/core/rule";
import { isToken } from "../../../constructs/core/tokens";
import { quote } from "../../../constructs/core/wording";
import { mayInstall, type EksContentsSubject } from "./subject";

const REMOVERS: Readonly<Record<string, RegExp>> = {
  "node.cilium.io/agent-not-ready": /cilium/,
  "ebs.csi.aws.com/agent-not-ready": /ebs-csi/,
  "efs.csi.aws.com/agent-not-ready": /efs-csi/,
};

export const startupTaintStays: Rule<EksContentsSubject> = {
  name: "karpenter/startup-taint-stays",
  severity: "warning",
  summary: "A NodePool has a startup taint, and nothing on a new cluster removes it.",
  *check(cluster) {
    const { karpenter, releases, manifests } = cluster.spec;
    const hasOwnSoftware = Object.keys({ ...releases, ...manifests }).length > 0;
    for (const [name, { template }] of Object.entries(karpenter?.nodePools ?? {})) {
      for (const [index, { key }] of (template.spec.startupTaints ?? []).entries()) {
        const remover = REMOVERS[key];
        if (
          isToken(key) ||
          /(^|\.)kubernetes\.io\//.test(key) ||
          (remover === undefined && hasOwnSoftware) ||
          mayInstall(cluster, remover ?? /(?!)/)
        )
          continue;
        yield {
          path: ["karpenter", "nodePools", name, "template", "spec", "startupTaints", index],
          message: `Nothing on this cluster removes ${quote(key)}, so the pool's nodes would never take a pod.`,
          fix: "Install the DaemonSet that removes it, or remove the taint.",
        };
      }
    }
  },
};
