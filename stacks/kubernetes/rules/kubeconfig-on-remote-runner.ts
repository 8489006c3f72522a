import { isToken, quote, type Rule } from "../../../constructs/core";
import type { FleetCluster } from "../../fleet/cluster-kind";

export const kubeconfigOnRemoteRunner: Rule<FleetCluster<{ readonly kubeconfig: string }>> = {
  name: "kubernetes/kubeconfig-on-remote-runner",
  severity: "warning",
  summary: "Terraform Cloud's own runners get only a stack's folder, so they have no kubeconfig.",
  *check({ spec: { kubeconfig }, fleet }) {
    if (fleet.backend?.cloud === undefined || isToken(kubeconfig)) return;
    yield {
      path: ["kubeconfig"],
      message: `Terraform Cloud's own runners do not have ${quote(kubeconfig)}, so the plan could not reach the cluster.`,
      fix: "Set the workspace's execution mode to local, or to an agent that has the file. Then waive this rule.",
    };
  },
};
