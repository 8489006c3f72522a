import type { ResolvedAddon } from "../../addons/installable";
import type { Rule } from "../../core";

export const kubeletCertificates: Rule<ResolvedAddon> = {
  name: "cluster-api/kubelet-certificates",
  severity: "error",
  summary: "An add-on would not trust the self-signed kubelets of a kubeadm cluster, and never become ready.",
  *check(addon) {
    const { name } = addon.definition;
    const values = addon.definition.refusesKubelets?.(addon.context);
    if (values === undefined) return;
    yield {
      path: [],
      message: `Under kubeadm each kubelet signs its own certificate. ${name} would refuse them all, and its step would time out.`,
      fix: `Set "values: ${values}", or waive this if your AMI gets those certificates signed.`,
    };
  },
};
