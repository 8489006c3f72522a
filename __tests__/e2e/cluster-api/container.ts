// Stands in for a step's container: the real script, as its service account, with its mounts and only the programs that
// its image holds.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { install, type Kubernetes, program, run, tempFolder } from "../rig";

const BASE_PROGRAMS = ["sh", "cat", "cut", "date", "grep", "mkdir", "sed", "sleep", "tail", "tr"];

async function programsOf(image: string) {
  await install("helm", "kubectl", "grpcurl");
  const bin = tempFolder("image");
  const link = (name: string, target = program(name as "helm")) => symlinkSync(target, join(bin, name));
  const system = (name: string) => link(name, [`/usr/bin/${name}`, `/bin/${name}`].find(existsSync));
  BASE_PROGRAMS.forEach(system);
  if (image.includes("/flux-cli:")) link("kubectl");
  if (image.includes("/curl:")) system("curl");
  if (image.includes("/grpcurl:")) link("grpcurl");
  if (image.includes("/argocd:")) {
    link("helm");
    writeFileSync(join(bin, "kustomize"), `#!/bin/sh\nexec "${program("kubectl")}" kustomize "$2"\n`, { mode: 0o755 });
  }
  return bin;
}

/** As the kubelet reads a container's `env`: `$(NAME)` is an earlier variable, and `$$` is `$`. */
export function environmentOf({ env }) {
  const variables: Record<string, string> = {};
  for (const { name, value = "" } of env) {
    variables[name] = value.replace(/\$\$|\$\(([^)]*)\)/g, (all, key) =>
      all === "$$" ? "$" : (variables[key] ?? all),
    );
  }
  return variables;
}

/** `pod` has a pod's `serviceAccountName` and `volumes`, and `script` is a container with the script as its `source`. */
export async function runScript(hub: Kubernetes, namespace: string, pod, script) {
  const root = tempFolder("pod");
  mkdirSync(join(root, "dev"));
  for (const { name, mountPath } of script.volumeMounts) {
    mkdirSync(root + mountPath, { recursive: true });
    const volume = pod.volumes.find((one) => one.name === name);
    for (const [file, content] of Object.entries<string>(await filesOf(hub, namespace, volume)))
      writeFileSync(join(root + mountPath, file), content);
  }
  const paths = ["/dev/termination-log", ...script.volumeMounts.map(({ mountPath }) => mountPath)];
  const env = environmentOf(script);
  for (const [name, value] of Object.entries(env)) {
    if (paths.some((path) => `${value}/`.startsWith(`${path}/`))) env[name] = root + value;
  }
  writeFileSync(join(root, "script"), script.source);
  writeFileSync(env.REASON_FILE, "");

  const bin = await programsOf(script.image);
  const KUBECONFIG = await hub.kubeconfigOf(namespace, pod.serviceAccountName);
  const result = await run(join(bin, script.command[0]), [join(root, "script")], {
    env: { ...env, PATH: bin, KUBECONFIG, POLL_SECONDS: "1" },
    allowFailure: true,
  });
  return { ...result, reason: readFileSync(env.REASON_FILE, "utf8") };
}

async function filesOf(hub: Kubernetes, namespace: string, { configMap, secret }) {
  if (!configMap && !secret) return {};
  const path = configMap ? `configmaps/${configMap.name}` : `secrets/${encodeURIComponent(secret.secretName)}`;
  const { status, body } = await hub.request("GET", `/api/v1/namespaces/${namespace}/${path}`);
  if (status !== 200 && !secret?.optional) throw new Error(body.message);
  const { data = {} } = body;
  if (configMap) return data;
  const present = secret.items.filter(({ key }) => key in data);
  return Object.fromEntries(present.map(({ key, path }) => [path, Buffer.from(data[key], "base64")]));
}
