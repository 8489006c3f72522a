import { DataGoogleClientConfig } from "@cdktf/provider-google/lib/data-google-client-config";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { Fn } from "cdktf";
import type { IGkeCluster } from "../../constructs/gcp/gke/cluster-ref.construct";
import { authOf } from "../../constructs/gcp/gke/schema";
import { encode, expression } from "../../constructs/terraform/text.construct";
import { isBootstrapped } from "../bootstrap/rules/subject";
import type { ClusterStack } from "../cluster-stack.construct";
import type { FleetCluster } from "../fleet/cluster-kind";
import { runsRemotely, type GkeClusterSpec } from "./schema";

const PLUGIN = {
  apiVersion: "client.authentication.k8s.io/v1beta1",
  command: "gke-gcloud-auth-plugin",
  // The credentials that the google provider uses. Without the flag, the plugin would run gcloud.
  args: ["--use_application_default_credentials"],
};

/** A token lasts an hour, and a release should give up before it does. */
const LONGEST_WAIT_WITH_TOKEN = 50 * 60;

export function longestWaitOf(cluster: FleetCluster<GkeClusterSpec>): number | undefined {
  return authOf(cluster.spec, runsRemotely(cluster)) === "exec" ? undefined : LONGEST_WAIT_WITH_TOKEN;
}

/** Points the helm and kubernetes providers at a cluster. */
export function addClusterProviders(
  stack: ClusterStack,
  fleetCluster: FleetCluster<GkeClusterSpec>,
  { endpoint, certificateAuthority }: IGkeCluster,
): void {
  const auth = authOf(fleetCluster.spec, runsRemotely(fleetCluster));
  const server = {
    host: endpoint,
    clusterCaCertificate: certificateAuthority && Fn.base64decode(certificateAuthority),
  };
  if (auth === "exec") {
    stack.addProvider(HelmProvider, { kubernetes: { ...server, exec: PLUGIN } });
    stack.addProvider(KubernetesProvider, { ...server, exec: [PLUGIN] });
    return;
  }
  const token = auth === "impersonate" ? addEphemeralToken(stack, fleetCluster.spec) : addOwnToken(stack, fleetCluster);
  stack.addProvider(HelmProvider, { kubernetes: { ...server, token } });
  stack.addProvider(KubernetesProvider, { ...server, token });
}

function addEphemeralToken(stack: ClusterStack, { project, impersonateServiceAccount }: GkeClusterSpec): string {
  // The caller asks for the token. Through the stack's own provider, the account would have to impersonate itself.
  new GoogleProvider(stack, "caller", { alias: "caller", project: encode(stack.bind(project)) });
  const address = "ephemeral.google_service_account_access_token.cluster";
  stack.addOverride(address, {
    provider: "google.caller",
    target_service_account: encode(stack.bind(impersonateServiceAccount)),
    // With the address in the token, RBAC can name the account.
    scopes: ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"],
    lifetime: "3600s",
  });
  return expression(`${address}.access_token`);
}

function addOwnToken(stack: ClusterStack, cluster: FleetCluster<GkeClusterSpec>): string {
  // The plan and the apply have different accounts, so each must make its own token.
  if (isBootstrapped(cluster)) {
    const address = "ephemeral.google_client_config.cluster";
    stack.addOverride(address, {});
    return expression(`${address}.access_token`);
  }
  const client = new DataGoogleClientConfig(stack, "client");
  client.overrideLogicalId("cluster");
  return client.accessToken;
}
