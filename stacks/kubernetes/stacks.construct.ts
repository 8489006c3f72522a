import { posix } from "node:path";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import type { Construct } from "constructs";
import { isToken } from "../../constructs/core/tokens";
import { PROJECT_FOLDER } from "../../constructs/terraform/backend.construct";
import { ClusterStack } from "../cluster-stack.construct";
import { addContents } from "../contents/contents.construct";
import type { FleetCluster } from "../fleet/cluster-kind";
import type { KubernetesClusterSpec } from "./schema";

export function addKubernetesStacks(scope: Construct, cluster: FleetCluster<KubernetesClusterSpec>): ClusterStack[] {
  const stack = new ClusterStack(scope, cluster, "addons");
  const { kubeconfig, context = cluster.name } = cluster.spec;
  const isFromProject = !isToken(kubeconfig) && !/^([~/\\]|[A-Za-z]:)/.test(kubeconfig);
  const access = stack.bind({
    configPath: isFromProject ? posix.join(PROJECT_FOLDER, kubeconfig) : kubeconfig,
    configContext: context,
  });
  stack.addProvider(HelmProvider, { kubernetes: access });
  stack.addProvider(KubernetesProvider, access);
  addContents(stack, cluster);
  return [stack];
}
