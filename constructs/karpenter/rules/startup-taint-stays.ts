import { isToken, quote, type Rule } from "../../core";
import { mayRun } from "../../kubernetes/cluster";
import type { KarpenterSubject } from ".";

const REMOVERS: Readonly<Record<string, RegExp>> = {
  "node.cilium.io/agent-not-ready": /cilium/,
  "ebs.csi.aws.com/agent-not-ready": /ebs-csi/,
  "efs.csi.aws.com/agent-not-ready": /efs-csi/,
};

export const startupTaintStays: Rule<KarpenterSubject> = {
  name: "karpenter/startup-taint-stays",
  severity: "warning",
  summary: "A NodePool has a startup taint, and nothing on a new cluster removes it.",
  *check({ karpenter, resolved }) {
    const hasOwnSoftware = resolved.installed.some(({ section }) => section === "releases" || section === "manifests");
    for (const [name, { template }] of Object.entries(karpenter.nodePools)) {
      for (const [index, { key }] of (template.spec.startupTaints ?? []).entries()) {
        const remover = REMOVERS[key];
        if (isToken(key) || /(^|\.)kubernetes\.io\//.test(key)) continue;
        if ((remover === undefined && hasOwnSoftware) || mayRun(resolved, remover ?? /(?!)/)) continue;
        yield {
          path: ["nodePools", name, "template", "spec", "startupTaints", index],
          message: `Nothing on this cluster removes ${quote(key)}, so the pool's nodes would never take a pod.`,
          fix: "Install the DaemonSet that removes it, or remove the taint.",
        };
      }
    }
  },
};
