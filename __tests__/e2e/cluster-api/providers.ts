// The real managers of Cluster API and its providers, installed from their release manifests, serving their webhooks.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { controllerPath, type Kubernetes, sourcePath, tempFolder, waitFor } from "../rig";
import { makeAuthority } from "../rig/certificates";
import { isolatedServer } from "../rig/isolation";
import { startServer } from "../rig/resources";

export const CORE = "cluster-api-1.14.0";
export const AWS = "cluster-api-provider-aws-2.11.1";
/** Each is an executable in KEELSON_CONTROLLERS, and has a manifest in KEELSON_SOURCES. */
export const PROVIDERS = [CORE, "kubeadm-bootstrap-1.14.0", "kubeadm-control-plane-1.14.0", AWS];
export const manifestOf = (provider: string) => `providers/${provider}.yaml`;

const WEBHOOK_PORT = 9443;
/** The rig does the work of these itself. */
const LEFT_OUT = ["Deployment", "Service", "Secret", "Certificate", "Issuer"];

/** Fills in `${NAME:=default}` as `clusterctl init` does. The other forms are for AWS credentials, and stay empty. */
function readManifest(provider: string, variables: Record<string, string>) {
  return readFileSync(sourcePath(manifestOf(provider)), "utf8")
    .replace(/\$\{(\w+)(?::=([^}]*)|[^}]*)\}/g, (_, name, fallback = "") => variables[name] ?? fallback)
    .split(/^---$/m)
    .map((text) => parse(text))
    .filter(Boolean);
}

/**
 * Installs one provider, and runs its manager with its Deployment's arguments and service account. The manager reconciles
 * nothing, since no AWS stands behind it. Gives a function that stops it, after which it can be installed anew.
 */
export async function installProvider(hub: Kubernetes, provider: string, variables: Record<string, string> = {}) {
  const objects = readManifest(provider, variables);
  const { metadata, spec } = objects.find(({ kind }) => kind === "Deployment");
  const { serviceAccountName, containers } = spec.template.spec;

  const authority = await makeAuthority();
  const { certFile, keyFile } = await authority.issue("127.0.0.1");
  const certificates = tempFolder("webhook");
  copyFileSync(certFile, join(certificates, "tls.crt"));
  copyFileSync(keyFile, join(certificates, "tls.key"));
  const flags = ["--leader-elect=false", "--watch-filter=nothing", `--webhook-cert-dir=${certificates}`];
  const manager = [controllerPath(provider), ...containers[0].args, ...flags];
  const { command, port } = await isolatedServer(manager, [hub.server], WEBHOOK_PORT);

  for (const { webhooks = [], spec } of objects) {
    for (const webhook of [...webhooks, spec?.conversion?.webhook].filter(Boolean)) {
      const url = `https://127.0.0.1:${port}${webhook.clientConfig.service.path}`;
      webhook.clientConfig = { url, caBundle: btoa(authority.cert) };
    }
  }
  await hub.apply(objects.filter(({ kind }) => !LEFT_OUT.includes(kind)));
  const established = ["wait", "--for=condition=Established", "crd", "--all", "--timeout=60s"];
  await waitFor("the CRDs to be served", () => hub.kubectl(established));

  const env = {
    KUBECONFIG: await hub.kubeconfigOf(metadata.namespace, serviceAccountName),
    AWS_EC2_METADATA_DISABLED: "true",
    PATH: "/usr/bin:/bin",
  };
  let log = "";
  const isServing = () => log.includes("Serving webhook server");
  return startServer(command, env, isServing, (text) => (log += text)).catch((error) => {
    throw new Error(`${error.message}\nThe log of ${provider} ends:\n${log.slice(-3000)}`);
  });
}
