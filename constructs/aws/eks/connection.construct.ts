import { DataKubernetesServerVersion } from "@cdktf/provider-kubernetes/lib/data-kubernetes-server-version";
import { Fn, TerraformStack } from "cdktf";
import { addClusterProviders, type ClusterProviders } from "../../kubernetes/connection.construct";
import { ClusterConnection } from "../../kubernetes/installed.construct";
import { protect } from "../../terraform/lifecycle.construct";
import { aliasedProvider } from "../../terraform/providers.construct";
import { expression } from "../../terraform/text.construct";
import type { IEksCluster } from "./facts";
import { EksCluster } from "./cluster.construct";

export interface EksConnectionOptions {
  /** `exec` runs the AWS CLI and never expires. `token` needs no CLI and lasts 15 minutes. @default "exec" */
  readonly auth?: "exec" | "token";
  /** The role that `exec` logs in as. `token` uses the identity of the cluster's AWS provider. */
  readonly assumeRole?: string;
  /** The alias of both providers, for a stack that reaches several clusters. */
  readonly alias?: string;
}

/** Adds Helm and Kubernetes providers that reach a cluster. Neither way in leaves a token in a plan or a state. */
export function connectToEks(
  stack: TerraformStack,
  cluster: IEksCluster,
  options: EksConnectionOptions = {},
): ClusterProviders {
  const { auth, alias } = options;
  const login = {
    host: cluster.endpoint,
    clusterCaCertificate: Fn.base64decode(cluster.certificateAuthority),
    ...(auth === "token" ? { token: addToken(stack, cluster, alias) } : { exec: getToken(cluster, options) }),
  };
  const providers = addClusterProviders(stack, login, alias);
  new ClusterConnection(stack, cluster.facts, { auth: auth ?? "exec" }, alias);
  // The Helm provider takes a cluster that does not answer for one without releases. This fails the plan instead.
  const isMadeHere = cluster instanceof EksCluster && TerraformStack.of(cluster) === stack;
  if (!isMadeHere && cluster instanceof EksCluster && cluster.cluster.lifecycle?.preventDestroy)
    protect(stack, [cluster.facts.name], alias);
  const name = `${alias ?? "cluster"}-must-answer`;
  new DataKubernetesServerVersion(stack, name, {
    provider: alias === undefined ? undefined : providers[1],
    dependsOn: isMadeHere ? cluster.dependables : undefined,
  }).overrideLogicalId(name);
  return providers;
}

function getToken(
  { facts, region }: IEksCluster,
  { assumeRole }: EksConnectionOptions,
): { apiVersion: string; command: string; args: string[] } {
  const role = assumeRole === undefined ? [] : ["--role-arn", assumeRole];
  return {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: "aws",
    args: ["eks", "get-token", "--cluster-name", facts.name, "--region", region, "--output", "json", ...role],
  };
}

function addToken(stack: TerraformStack, cluster: IEksCluster, name = "cluster"): string {
  // CDKTF has no class for ephemeral resources.
  const address = `ephemeral.aws_eks_cluster_auth.${name}`;
  stack.addOverride(address, { name: cluster.facts.name, provider: aliasedProvider(cluster, stack, "aws")?.fqn });
  return expression(`${address}.token`);
}
