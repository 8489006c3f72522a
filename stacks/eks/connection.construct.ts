import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { DataKubernetesServerVersion } from "@cdktf/provider-kubernetes/lib/data-kubernetes-server-version";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Fn } from "cdktf";
import type { IEksCluster } from "../../constructs/aws/eks/cluster-ref";
import type { ConnectionSpec } from "../../constructs/aws/eks/connection";
import { expression } from "../../constructs/terraform/text.construct";
import type { ClusterStack } from "../cluster-stack.construct";

/** Points the Helm and Kubernetes providers at a cluster. Neither way in leaves a token in a plan or a state. */
export function connectToEks(
  stack: ClusterStack,
  cluster: IEksCluster,
  { auth, assumeRole }: Pick<ConnectionSpec, "auth" | "assumeRole">,
): void {
  const server = { host: cluster.endpoint, clusterCaCertificate: Fn.base64decode(cluster.certificateAuthority) };
  const { name } = cluster.facts;
  if (auth === "token") {
    // CDKTF has no class for ephemeral resources.
    stack.addOverride("ephemeral.aws_eks_cluster_auth.cluster", { name });
    const access = { ...server, token: expression("ephemeral.aws_eks_cluster_auth.cluster.token") };
    stack.addProvider(HelmProvider, { kubernetes: access });
    stack.addProvider(KubernetesProvider, access);
  } else {
    const role = assumeRole === undefined ? [] : ["--role-arn", assumeRole];
    const exec = {
      apiVersion: "client.authentication.k8s.io/v1beta1",
      command: "aws",
      args: ["eks", "get-token", "--cluster-name", name, "--region", cluster.region, "--output", "json", ...role],
    };
    stack.addProvider(HelmProvider, { kubernetes: { ...server, exec } });
    stack.addProvider(KubernetesProvider, { ...server, exec: [exec] });
  }
  // The Helm provider takes a cluster that does not answer for one without releases. This fails the plan instead.
  new DataKubernetesServerVersion(stack, "reachable").overrideLogicalId("cluster-must-answer");
}
