import { addonsOf, clusterOf, type ClusterTemplateSpec } from "../schema";
import { contextOf } from "../../addons/plan";
import type { Rule } from "../../core/rule";

export const kubeletCertificates: Rule<ClusterTemplateSpec> = {
  name: "cluster-api/kubelet-certificates",
  severity: "error",
  summary: "An add-on would not trust the self-signed kubelets of a kubeadm cluster, and never become ready.",
  *check(template) {
    for (const addon of addonsOf(template)) {
      const { name } = addon.definition;
      const values = addon.definition.refusesKubelets?.(contextOf(addon, clusterOf(template)));
      if (values === undefined) continue;
      yield {
        path: ["addons", name],
        message: `Under kubeadm each kubelet signs its own certificate. ${name} would refuse them all, and its step would time out.`,
        fix: `Set "values: ${values}", or waive this if your AMI gets those certificates signed.`,
      };
    }
  },
};
