import { fleetOf, problemsOf, rulesFiredBy } from "../../support/check";
import { AMI, CLUSTER_CHART, clusterTemplate, managementCluster } from "../../support/cluster-api";

const template = (changes) => managementCluster(changes);
const pool = (changes, more = {}) => template({ machinePools: { main: changes }, ...more });
const addon = (name, settings) => template({ addons: { [name]: settings } });
const report = (statusReport) => managementCluster({}, { statusReport });
const declared = (name, changes = {}, from = "standard") =>
  managementCluster(changes, { clusters: { [name]: { template: from } } });
const argo = (settings, cluster = {}) =>
  managementCluster({}, {}, { addons: { "argo-workflows": settings, "argo-cd": {} }, ...cluster });
const manyLabels = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index + 10}`, "v".repeat(45)]));
const url = "https://lcm.example.com/status";
const grpc = { address: "lcm:9110", method: "a.B/C" };
const tokenSecret = { name: "status" };
const taints = [{ key: "gpu", effect: "NoSchedule" }];
const withoutAmi = (changes = {}) =>
  managementCluster({}, { templates: { standard: { ...clusterTemplate(changes), ami: undefined } } });
const args = ["--kubelet-insecure-tls"];
const metrics = (settings) => ({ addons: { "metrics-server": { values: { args }, ...settings } } });

describe.each([
  [
    "no-ami",
    withoutAmi({ controlPlane: { ami: AMI } }),
    withoutAmi({ controlPlane: { ami: AMI }, machinePools: { main: { ami: AMI } } }),
  ],
  ["ami-architecture", pool({ instanceType: "m7g.large" }), pool({ instanceType: "m7g.large", ami: "ami-11111111" })],
  ["unknown-instance-type", pool({ instanceType: "m6i.lage" }), pool({ instanceType: "m6i.large" })],
  ["even-control-plane", template({ controlPlane: { replicas: 2 } }), template({ controlPlane: { replicas: 1 } })],
  ["pool-size", pool({ minSize: 3 }), pool({ minSize: 2 })],
  ["pool-size", pool({ maxSize: 1 }), pool({ replicas: 0 })],
  [
    "reserved-label",
    pool({ labels: { "node-role.kubernetes.io/edge": "" } }),
    pool({ labels: { "node.kubernetes.io/edge": "" } }),
  ],
  [
    "reserved-label",
    pool({ labels: { "node.cluster.k8s.io/a": "b" } }),
    pool({ labels: { "node.cluster.x-k8s.io/a": "b" } }),
  ],
  [
    "reserved-label",
    pool({ labels: { "keelson/machine-pool": "a" } }),
    pool({ labels: { "kubernetes.io/os": "linux" } }),
  ],
  ["tag-not-ascii", template({ tags: { team: "플랫폼" } }), template({ tags: { team: "a b_c.d:e/f=g+h-i@j" } })],
  ["tag-not-ascii", template({ tags: { équipe: "a" } }), template({ tags: { team: "" } })],
  ["labels-too-long", pool({ labels: manyLabels(20) }), pool({ labels: manyLabels(19) })],
  [
    "overlapping-ranges",
    template({ network: { cidr: "10.100.0.0/16" } }),
    template({ network: { cidr: "10.112.0.0/16" } }),
  ],
  ["range-size", template({ network: { cidr: "10.0.0.0/25" } }), template({ network: { cidr: "10.0.0.0/24" } })],
  ["range-size", template({ network: { cidr: "10.0.0.0/15" } }), template({ network: { cidr: "10.0.0.0/16" } })],
  [
    "range-size",
    template({ network: { podCidr: "192.168.0.0/22" } }),
    template({ network: { podCidr: "192.168.0.0/21" } }),
  ],
  ["unsupported-version", template({ kubernetesVersion: "1.30.9" }), template({ kubernetesVersion: "1.31.0" })],
  ["unsupported-version", template({ kubernetesVersion: "1.37.0" }), template({ kubernetesVersion: "1.36.2" })],
  ["addon-needs-role", addon("aws-load-balancer-controller", {}), addon("aws-ebs-csi-driver", {})],
  ["addon-needs-role", addon("cluster-autoscaler", { identity: "none" }), addon("cert-manager", {})],
  ["addon-setting", template(metrics({ delivery: "argo-cd" })), template(metrics({ delivery: "helm" }))],
  [
    "addon-setting",
    addon("aws-ebs-csi-driver", { identity: "irsa" }),
    addon("aws-ebs-csi-driver", { identity: "none" }),
  ],
  [
    "addon-has-no-node",
    pool({ labels: { edge: "yes" } }, metrics({ nodeSelector: { edge: "true" } })),
    pool({ labels: { edge: "yes" } }, metrics({ nodeSelector: { edge: "yes", "kubernetes.io/arch": "amd64" } })),
  ],
  ["addon-has-no-node", pool({ taints }, metrics({ tolerations: [] })), pool({ taints }, metrics({}))],
  [
    "addon-has-no-node",
    pool({ replicas: 0 }, metrics({})),
    pool({ replicas: 0 }, { addons: { "aws-ebs-csi-driver": {} } }),
  ],
  ["kubelet-certificates", addon("metrics-server", {}), template(metrics({}))],
  ["report-target", report({ url, grpc }), report({ grpc })],
  ["report-target", report({ url, fields: {} }), report({ url, fields: { id: "cluster" } })],
  ["no-receiver", report({ retries: 1 }), report({ url })],
  ["password-in-url", report({ url: "https://a:b@lcm.example.com/" }), report({ url: `${url}?by=a@b` })],
  ["token-in-clear", report({ url: "http://lcm/", tokenSecret }), report({ url, tokenSecret })],
  ["token-in-clear", report({ grpc: { ...grpc, plaintext: true }, tokenSecret }), report({ grpc, tokenSecret })],
  ["unknown-template", declared("a", {}, "constructor"), declared("a")],
  ["name-too-long", declared("a".repeat(56)), declared("a".repeat(55))],
  [
    "name-too-long",
    declared("a".repeat(49), { chart: CLUSTER_CHART }),
    declared("a".repeat(48), { chart: CLUSTER_CHART }),
  ],
  [
    "workflows-unwatched",
    argo({ values: { singleNamespace: true } }),
    argo({ namespace: "tenants", values: { singleNamespace: true } }),
  ],
  [
    "workflows-unwatched",
    argo({ values: { controller: { instanceID: { enabled: true } } } }),
    argo({ values: { controller: { instanceID: { enabled: false } } } }),
  ],
  ["workflows-too-late", argo({}, { delivery: "argo-cd" }), argo({ delivery: "helm" }, { delivery: "argo-cd" })],
])("cluster-api/%s", (rule, wrong, right) => {
  test("fires", () => expect(rulesFiredBy(wrong)).toEqual([`cluster-api/${rule}`]));
  test("passes the nearest valid case", () => expect(rulesFiredBy(right)).toEqual([]));
});

test.each([
  ["clusters.Tenant_A", declared("Tenant_A")],
  ["clusters.9lives", declared("9lives")],
  [
    "templates.standard.machinePools.a-mp-b",
    template({ machinePools: { "a-mp-b": { instanceType: "t3.large", replicas: 1 } } }),
  ],
  ["templates.standard.kubernetesVersion", template({ kubernetesVersion: "1.34" })],
  ["templates.standard.timeouts.available", template({ timeouts: { available: "0s" } })],
  ["templates.standard.chart.repository", template({ chart: {} })],
  ["images.kubectl", managementCluster({}, { images: { kubectl: "registry.example.com:5000/kubectl" } })],
  ["images.helm", managementCluster({}, { images: { helm: "example.com/helm:latest" } })],
])("a malformed %s is refused", (path, cluster) => {
  expect(problemsOf(fleetOf(cluster))).toMatchObject([{ severity: "error", path: `clusters.shop.clusterApi.${path}` }]);
});

test("no rule judges a variable", () => {
  const [text, count] = [{ $variable: "text" }, { $variable: "size" }];
  const cluster = template({
    ami: text,
    network: { cidr: text, podCidr: text },
    tags: { team: text },
    controlPlane: { replicas: count, instanceType: "m7g.large" },
    machinePools: { main: { replicas: count, maxSize: 1, labels: { edge: text } } },
    ...metrics({ nodeSelector: { edge: "yes" } }),
  });
  expect(rulesFiredBy(cluster, { variables: { text: {}, size: { type: "number" } } })).toEqual([]);
});

test("a misspelt chart value of a template's add-on is noticed as anywhere else", () => {
  const path = "clusters.shop.clusterApi.templates.standard.addons.metrics-server.values.replicaz";
  expect(problemsOf(fleetOf(addon("metrics-server", { values: { args, replicaz: 2 } })))).toMatchObject([
    { rule: "addons/unknown-value", path },
  ]);
});
