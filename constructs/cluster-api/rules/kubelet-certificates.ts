import type { ClusterTemplateSpec } from "../schema";
import { hasToken } from "../../core/tokens";
import type { Rule } from "../../core/rule";

export const kubeletCertificates: Rule<ClusterTemplateSpec> = {
  name: "cluster-api/kubelet-certificates",
  severity: "error",
  summary: "metrics-server would not trust the self-signed kubelets of a kubeadm cluster, and never become ready.",
  *check({ addons: { "metrics-server": settings } }) {
    if (settings === undefined) return;
    const args = [settings.values.args, settings.values.defaultArgs];
    if (hasToken(args) || /--kubelet-(insecure-tls(?!=false)|certificate-authority)/.test(JSON.stringify(args))) return;
    yield {
      path: ["addons", "metrics-server"],
      message:
        "Under kubeadm each kubelet signs its own certificate. metrics-server would refuse them all, and its step would time out.",
      fix: 'Set "values: { args: [--kubelet-insecure-tls] }", or waive this if your AMI gets those certificates signed.',
    };
  },
};
