// Stands in for the controllers of Cluster API and of the new cluster.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "node:https";
import { makeAuthority } from "../rig/certificates";
import { type Kubernetes, listen, makeChart, serveChart, sourcePath, waitFor } from "../rig";

export const NAMESPACE = "tenants";

export function pathOf(resource: string, name = "", namespace = NAMESPACE) {
  const [plural, ...group] = resource.split(".");
  return `/apis/${group.join(".")}/v1beta2/namespaces/${namespace}/${plural}/${name}`;
}
export const clusterPath = (name = "", namespace = NAMESPACE) => pathOf("clusters.cluster.x-k8s.io", name, namespace);

export async function setConditions(hub: Kubernetes, cluster: string, conditions: Record<string, true | string>) {
  const list = Object.entries(conditions).map(([type, state]) => ({
    type,
    status: state === true ? "True" : "False",
    message: state === true ? "" : state,
    reason: "StandIn",
    lastTransitionTime: "2026-01-01T00:00:00Z",
  }));
  const { status, body } = await hub.request("PATCH", `${clusterPath(cluster)}/status`, {
    status: { conditions: list },
  });
  if (status !== 200) throw new Error(body.message);
}

export async function startControlPlane(hub: Kubernetes, cluster: string, kubeconfig: string) {
  await hub.request("POST", `/api/v1/namespaces/${NAMESPACE}/secrets`, {
    metadata: { name: `${cluster}-kubeconfig` },
    stringData: { value: readFileSync(kubeconfig, "utf8") },
  });
  await setConditions(hub, cluster, { ControlPlaneInitialized: true });
}

/** Joins each pool's nodes as a kubelet would: with the labels in its own arguments, and no others. */
export async function joinNodes(hub: Kubernetes, workload: Kubernetes, cluster: string) {
  const pools = (await hub.request("GET", pathOf("machinepools.cluster.x-k8s.io"))).body.items;
  for (const { spec, metadata } of pools.filter((pool) => pool.spec.clusterName === cluster)) {
    const path = pathOf("kubeadmconfigs.bootstrap.cluster.x-k8s.io", spec.template.spec.bootstrap.configRef.name);
    const { kubeletExtraArgs } = (await hub.request("GET", path)).body.spec.joinConfiguration.nodeRegistration;
    const { value } = kubeletExtraArgs.find(({ name }) => name === "node-labels");
    const labels = Object.fromEntries(value.split(",").map((pair) => pair.split("=")));
    for (let index = 0; index < spec.replicas; index++) {
      await workload.request("POST", "/api/v1/nodes", {
        metadata: { name: `${metadata.name}-${index}`, labels },
        status: { conditions: [{ type: "Ready", status: "True" }] },
      });
    }
  }
}

export const CHARTS = {
  "aws-cloud-controller-manager": "0.0.11",
  "tigera-operator": "v3.31.7",
  "aws-ebs-csi-driver": "2.64.0",
  "ingress-nginx": "4.15.1",
};

/** Stand-in charts in place of those that KEELSON_SOURCES lacks. */
export async function serveCharts() {
  for (const [name, version] of Object.entries(CHARTS)) {
    if (!existsSync(sourcePath(`charts/${name}-${version}`))) await serveChart(standInChart(name, version));
  }
}

function standInChart(name: string, version: string) {
  if (name !== "tigera-operator") return makeChart(name, version);
  const installation = `{"apiVersion": "operator.tigera.io/v1", "kind": "Installation", "metadata": {"name": "default"},
    "spec": {{ toJson .Values.installation }} }`;
  const folder = makeChart(name, version, { "installation.yaml": installation });
  mkdirSync(join(folder, "crds"));
  const crd = schemalessCrd("operator.tigera.io", "v1", "Installation", "Cluster");
  writeFileSync(join(folder, "crds/installation.yaml"), JSON.stringify(crd));
  return folder;
}

function schemalessCrd(group: string, version: string, kind: string, scope: string) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope, names: { kind, plural }, versions: [{ name: version, served: true, storage: true, schema }] },
  };
}

/** Calico's operator writes its defaults into the IP pools. The list is atomic, so it becomes the list's only manager. */
export async function fillCalicoDefaults(workload: Kubernetes) {
  const { ipPools } = (await workload.get("installation", "default")).spec.calicoNetwork;
  const spec = {
    calicoNetwork: { ipPools: ipPools.map((pool) => ({ ...pool, blockSize: 26, nodeSelector: "all()" })) },
  };
  const patch = ["--type=merge", "--field-manager=operator", "--patch", JSON.stringify({ spec })];
  await workload.kubectl(["patch", "installation", "default", ...patch]);
}

export const machinePath = (name = "") => pathOf("machines.cluster.x-k8s.io", name);

export async function serveMachines(hub: Kubernetes) {
  await hub.apply([schemalessCrd("cluster.x-k8s.io", "v1beta2", "Machine", "Namespaced")]);
  await waitFor("the Machine API", async () => (await hub.request("GET", machinePath())).status === 200);
}

/**
 * One pass of the KubeadmControlPlane controller before the control plane is initialized. It makes a first Machine, and
 * marks one from an earlier template as out of date. It replaces none: the rollout's preflight checks never pass.
 */
export async function reconcileFirstMachine(hub: Kubernetes, cluster: string, status = {}) {
  const path = pathOf("kubeadmcontrolplanes.controlplane.cluster.x-k8s.io", `${cluster}-control-plane`);
  const template = (await hub.request("GET", path)).body.spec.machineTemplate.spec.infrastructureRef.name;
  const labels = { "cluster.x-k8s.io/cluster-name": cluster, "cluster.x-k8s.io/control-plane": "" };
  const machines = (await hub.request("GET", machinePath())).body.items;
  const name = machines.find(({ metadata }) => metadata.name.startsWith(cluster))?.metadata.name ?? template;
  const metadata = { name, labels };
  await hub.request("POST", machinePath(), { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Machine", metadata });
  const conditions = [{ type: "UpToDate", status: name === template ? "True" : "False" }];
  await hub.request("PATCH", machinePath(name), { status: { conditions, ...status } });
  return name;
}

/**
 * The AWS provider as `clusterctl init` installs it by default. Its manifest registers the AWSMachinePool webhook, and
 * its server has that path only with the feature on. Returns a function that switches the feature on.
 */
export async function switchOffMachinePools(hub: Kubernetes) {
  const authority = await makeAuthority();
  const server = createServer(await authority.issue("127.0.0.1"), (_, response) =>
    response.writeHead(404, { "content-type": "text/plain; charset=utf-8" }).end("404 page not found\n"),
  );
  const group = "infrastructure.cluster.x-k8s.io";
  const path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
  const webhook = {
    name: `default.awsmachinepool.${group}`,
    clientConfig: { url: `https://127.0.0.1:${await listen(server)}/mutate`, caBundle: btoa(authority.cert) },
    rules: [{ apiGroups: [group], apiVersions: ["v1beta2"], operations: ["*"], resources: ["awsmachinepools"] }],
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
  };
  await hub.request("POST", path, { metadata: { name: "capa" }, webhooks: [webhook] });
  return () => hub.request("DELETE", `${path}/capa`);
}
