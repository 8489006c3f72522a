import { DataGoogleClientConfig } from "@cdktf/provider-google/lib/data-google-client-config";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { Fn, TerraformStack } from "cdktf";
import { hasEphemeralToken, mapAt } from "../../core";
import { addClusterProviders, type ClusterProviders } from "../../kubernetes/connection.construct";
import { ClusterConnection } from "../../kubernetes/installed.construct";
import { protect } from "../../terraform/lifecycle.construct";
import { aliasedProvider, defaultProvider } from "../../terraform/providers.construct";
import { encode, expression } from "../../terraform/text.construct";
import type { IGkeCluster } from "./cluster-ref.construct";

export interface GkeConnectionOptions {
  /** `exec` runs gke-gcloud-auth-plugin. `token` needs no plugin, and lasts an hour. @default "exec" */
  readonly auth?: "exec" | "token";
  /** A service account to log in as, in place of `auth`. Its token lasts an hour, and stands in no plan or state. */
  readonly impersonateServiceAccount?: string;
  /** Keeps the token of `auth: "token"` out of the plan and the state. It needs google 7.10 or later, and is the default in a stack that already requires that. */
  readonly ephemeralToken?: boolean;
  /** The alias of both providers, for a stack that reaches several clusters. */
  readonly alias?: string;
}

const PLUGIN = {
  apiVersion: "client.authentication.k8s.io/v1beta1",
  command: "gke-gcloud-auth-plugin",
  // The credentials that the google provider uses. Without the flag, the plugin would run gcloud.
  args: ["--use_application_default_credentials"],
};

/** Adds Helm and Kubernetes providers that reach a cluster. */
export function connectToGke(
  stack: TerraformStack,
  cluster: IGkeCluster,
  options: GkeConnectionOptions = {},
): ClusterProviders {
  const { endpoint: host, certificateAuthority } = cluster;
  const { auth, impersonateServiceAccount: account, alias } = options;
  if (cluster.cluster?.lifecycle?.preventDestroy && TerraformStack.of(cluster.cluster) !== stack)
    protect(stack, [cluster.project, cluster.location], alias);
  const server = { host, clusterCaCertificate: certificateAuthority && Fn.base64decode(certificateAuthority) };
  const isEphemeral = options.ephemeralToken ?? mayBeEphemeral(stack, cluster);
  const way = account === undefined ? (auth ?? "exec") : "impersonate";
  new ClusterConnection(stack, cluster.facts, { auth: way, storesToken: way === "token" && !isEphemeral }, alias);
  if (way === "exec") return addClusterProviders(stack, { ...server, exec: PLUGIN }, alias);
  const token =
    account === undefined
      ? addOwnToken(stack, cluster, { ...options, ephemeralToken: isEphemeral })
      : addTokenOf(stack, cluster, options);
  return addClusterProviders(stack, { ...server, token }, alias);
}

function addTokenOf(
  stack: TerraformStack,
  { project }: IGkeCluster,
  { impersonateServiceAccount, alias }: GkeConnectionOptions,
): string {
  // The caller asks for the token. Through the stack's own provider, the account would have to impersonate itself.
  const caller = alias === undefined ? "caller" : `${alias}-caller`;
  new GoogleProvider(stack, caller, { alias: caller, project: encode(project) });
  const address = `ephemeral.google_service_account_access_token.${alias ?? "cluster"}`;
  stack.addOverride(address, {
    provider: `google.${caller}`,
    target_service_account: encode(impersonateServiceAccount),
    // With the address in the token, RBAC can name the account.
    scopes: ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"],
    lifetime: "3600s",
  });
  return expression(`${address}.access_token`);
}

function addOwnToken(
  stack: TerraformStack,
  cluster: IGkeCluster,
  { ephemeralToken, alias = "cluster" }: GkeConnectionOptions,
): string {
  const provider = aliasedProvider(cluster, stack, "google");
  if (ephemeralToken) {
    const address = `ephemeral.google_client_config.${alias}`;
    stack.addOverride(address, provider ? { provider: provider.fqn } : {});
    return expression(`${address}.access_token`);
  }
  const client = new DataGoogleClientConfig(stack, `${alias}-client`, { provider });
  client.overrideLogicalId(alias);
  return client.accessToken;
}

function mayBeEphemeral(stack: TerraformStack, cluster: IGkeCluster): boolean {
  // An app asks for another version than its binding's with an override, which CDKTF has no getter for.
  const asked = mapAt(Reflect.get(stack, "rawOverrides"), "terraform", "required_providers", "google").version;
  const provider = aliasedProvider(cluster, stack, "google") ?? defaultProvider(stack, "google");
  return hasEphemeralToken(typeof asked === "string" ? asked : provider?.terraformGeneratorMetadata?.providerVersion);
}
