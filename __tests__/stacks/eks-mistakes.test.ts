import { fleetOf, problemsOf, rulesFiredBy } from "../support/check";
import { eksCluster } from "../support/eks";

const cluster = (changes = {}) => eksCluster({ kubernetesVersion: "1.36", ...changes });
const karpenter = ({ spec = {}, nodeClass = {}, alias = "al2023@latest", pool = {}, ...rest } = {}) => ({
  karpenter: {
    nodeClasses: { main: { amiSelectorTerms: [{ alias }], ...nodeClass } },
    nodePools: { work: { template: { spec: { nodeClassRef: { name: "main" }, requirements: [], ...spec } }, ...pool } },
    ...rest,
  },
});
const requiring = (key, ...values) => ({
  requirements: [{ key: `karpenter.k8s.aws/instance-${key}`, operator: "In", values }],
});
const release = (name) => ({ releases: { one: { chart: `oci://example.com/${name}`, version: "1.0.0" } } });

const gpus = { spec: requiring("family", "g5") };
const group = (settings) => ({ nodeGroups: { work: { min: 0, max: 1, zones: ["eu-west-1a"], ...settings } } });
const efa = group({ instanceTypes: ["c6in.32xlarge"], efa: true });
const startup = (key) => karpenter({ spec: { startupTaints: [{ key, effect: "NoExecute" }] } });
const fargate = { fargateProfiles: { all: { selectors: [{ namespace: "*" }] } }, addons: { "aws-ebs-csi-driver": {} } };
const crowded = (maxPods) =>
  karpenter({
    nodeClass: { kubelet: { maxPods } },
    spec: { requirements: [{ key: "node.kubernetes.io/instance-type", operator: "In", values: ["m5.large"] }] },
  });
const disks = (root, reserved) =>
  karpenter({
    alias: "bottlerocket@latest",
    nodeClass: {
      blockDeviceMappings: Object.entries({ "/dev/xvda": "4Gi", "/dev/xvdb": "80Gi" }).map(
        ([deviceName, volumeSize]) => ({
          deviceName,
          rootVolume: deviceName === root,
          ebs: { volumeSize, volumeType: "gp3" },
        }),
      ),
      kubelet: { kubeReserved: { "ephemeral-storage": reserved } },
    },
  });

// The rule, changes that break it, and the nearest that do not.
// prettier-ignore
const CASES: [string, object, object][] = [
  ["eks/no-device-plugin", karpenter(gpus), karpenter({ ...gpus, alias: "bottlerocket@latest" })],
  ["eks/no-device-plugin", karpenter({ spec: requiring("gpu-manufacturer", "nvidia") }), { ...karpenter(gpus), addons: { "nvidia-device-plugin": {} } }],
  ["eks/no-device-plugin", karpenter({ spec: requiring("category", "g", "p") }), karpenter({ spec: requiring("category", "g", "m") })],
  ["eks/no-device-plugin", group({ instanceTypes: ["inf2.xlarge"] }), { ...group({ instanceTypes: ["inf2.xlarge"] }), ...release("neuron") }],
  ["eks/no-device-plugin", efa, { ...efa, addons: { "aws-efa-device-plugin": {} } }],
  ["karpenter/startup-taint-stays", { ...startup("node.cilium.io/agent-not-ready"), ...release("web") }, { ...startup("node.cilium.io/agent-not-ready"), ...release("cilium") }],
  ["karpenter/startup-taint-stays", startup("example.com/warming"), { ...startup("example.com/warming"), ...release("warmer") }],
  ["karpenter/pods-beyond-addresses", crowded(30), crowded(29)],
  ["karpenter/pods-beyond-addresses", crowded(110), { ...crowded(110), prefixDelegation: true }],
  ["karpenter/wrong-data-device", disks("/dev/xvda", "1Gi"), disks("/dev/xvdb", "1Gi")],
  ["karpenter/reserved-beyond-disk", disks("/dev/xvdb", "80Gi"), disks("/dev/xvdb", "5Gi")],
  ["karpenter/unknown-chart-value", karpenter({ values: { controller: { replicas: 1 } } }), karpenter({ values: { replicas: 1 } })],
  ["karpenter/unknown-chart-value", karpenter({ values: { settings: { spotToSpotConsolidation: true } } }), karpenter({ values: { settings: { featureGates: { spotToSpotConsolidation: true } } } })],
];

test.each(CASES)("%s (%#)", (rule, broken, valid) => {
  expect([rulesFiredBy(cluster(broken)), rulesFiredBy(cluster(valid))]).toEqual([[rule], []]);
});

test("the EBS driver needs other nodes than Fargate's", () => {
  expect(rulesFiredBy({ ...cluster(fargate), nodeGroups: {} })).toEqual(["addons/not-on-fargate"]);
  const managed = cluster({ ...fargate, addons: {}, eksAddons: { "aws-ebs-csi-driver": {} } });
  expect(rulesFiredBy({ ...managed, nodeGroups: {} })).toContain("eks/ebs-without-nodes");
  expect(rulesFiredBy(managed)).toEqual([]);
  expect(rulesFiredBy(cluster(fargate))).toEqual([]);
});

test("a sensitive variable may be a principal, and not a deployer", () => {
  const settings = { variables: { role: { sensitive: true } } };
  expect(rulesFiredBy(cluster({ deployers: [{ $variable: "role" }] }), settings)).toEqual(["eks/sensitive-deployer"]);
  expect(rulesFiredBy(cluster({ access: { a: { principalArn: { $variable: "role" } } } }), settings)).toEqual([]);
});

test.each([undefined, "two"])("a min of %s is one error", (min) => {
  const nodeGroups = { main: { instanceTypes: ["m6i.large"], min, max: 3 } };
  expect(problemsOf(fleetOf({ ...cluster(karpenter()), nodeGroups }))).toMatchObject([
    { path: "clusters.shop.nodeGroups.main.min" },
  ]);
});

test("two mistakes in a map that may also be false are each named", () => {
  const eksAddons = { coredns: { version: "1", stak: "addons" } };
  expect(rulesFiredBy(cluster({ eksAddons })).sort()).toEqual(["schema/invalid-value", "schema/unknown-key"]);
});

test("an object of an API version that its add-on no longer serves is refused", () => {
  const store = (version, values = {}) => ({
    addons: { "external-secrets": { secrets: ["shop/*"], values } },
    manifests: {
      a: { objects: [{ apiVersion: `external-secrets.io/${version}`, kind: "SecretStore", metadata: { name: "a" } }] },
    },
  });
  expect(rulesFiredBy(cluster(store("v1beta1")))).toEqual(["addons/unserved-api-version"]);
  expect(rulesFiredBy(cluster(store("v1")))).toEqual([]);
  expect(rulesFiredBy(cluster(store("v1beta1", { crds: { unsafeServeV1Beta1: true } })))).toEqual([]);
});

test("two clusters may not sync one DNS zone under one owner ID", () => {
  const dns = (ownerId, zone) => cluster({ addons: { "external-dns": { policy: "sync", ownerId, zones: [zone] } } });
  const fired = (a, b) => problemsOf({ version: 1, clusters: { a, b } }).map(({ rule }) => rule);
  expect(fired(dns("platform", "Z0123456789A"), dns("platform", "Z0123456789A"))).toEqual(["fleet/shared-name"]);
  expect(fired(dns("platform", "Z0123456789A"), dns("platform", "Z0123456789B"))).toEqual([]);
  expect(fired(dns(undefined, "Z0123456789A"), dns(undefined, "Z0123456789A"))).toEqual([]);
});

describe("the production rules", () => {
  const trial = cluster({ ...karpenter(), logs: { types: ["api"] } });
  const gke = { kind: "gke", project: "example-project", network: { cidr: "10.50.0.0/20" }, production: true };
  const nodePools = { main: { machineType: "e2-standard-4", count: 3 } };

  test("apply only when asked for, and can be waived", () => {
    expect(rulesFiredBy(trial)).toEqual([]);
    const waivers = [{ rule: "production/single-zone", path: "network", reason: "One NAT is enough here." }];
    expect(rulesFiredBy({ ...trial, production: true, waivers }).sort()).toEqual(
      ["latest-image", "no-audit-log", "no-deletion-protection", "open-endpoint", "unlimited-pool"].map(
        (name) => `production/${name}`,
      ),
    );
    expect(rulesFiredBy({ ...trial, production: true })).toContain("production/single-zone");
    expect(rulesFiredBy({ ...gke, nodePools, location: "europe-west4-a", deletionProtection: false }).sort()).toEqual(
      ["no-deletion-protection", "open-endpoint", "single-zone"].map((name) => `production/${name}`),
    );
  });

  test("pass a hardened cluster", () => {
    const hardened = cluster({
      ...karpenter({ alias: "al2023@v20260601", pool: { limits: { cpu: 100 } } }),
      production: true,
      deletionProtection: true,
      network: { nat: "per-zone" },
      endpoint: { allowedCidrs: ["8.8.8.0/24"] },
    });
    expect(rulesFiredBy(hardened)).toEqual([]);
    expect(rulesFiredBy({ ...gke, nodePools, location: "europe-west4", authorizedNetworks: ["8.8.8.0/24"] })).toEqual(
      [],
    );
  });
});

test("an internal scheme that no controller reads is refused, in manifests and in values", () => {
  const AWS = "service.beta.kubernetes.io/aws-load-balancer";
  const scheme = { [`${AWS}-scheme`]: "internal" };
  const service = (annotations, type = "LoadBalancer") => {
    const spec = { type, ports: [{ port: 80 }] };
    return {
      manifests: {
        web: { objects: [{ apiVersion: "v1", kind: "Service", metadata: { name: "web", annotations }, spec }] },
      },
    };
  };
  const chart = { releases: { one: { ...release("web").releases.one, values: { service: { annotations: scheme } } } } };
  for (const broken of [service(scheme), chart])
    expect(rulesFiredBy(cluster(broken))).toEqual(["eks/internal-service-is-public"]);
  for (const valid of [
    service({ ...scheme, [`${AWS}-internal`]: "true" }),
    service(scheme, "ClusterIP"),
    { ...chart, addons: { "aws-load-balancer-controller": {} } },
  ])
    expect(rulesFiredBy(cluster(valid))).toEqual([]);
});
