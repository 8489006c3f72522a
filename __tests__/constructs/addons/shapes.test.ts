// What the catalogue derives or refuses for a shape of cluster, and for another version of a chart.
import { definitions } from "../../../constructs/addons";
import { servesVersion } from "../../../constructs/addons/rules/unsupported-version";
import { pairOf, SHAPES, type Shape } from "../../../scripts/generate/addon-matrix";
import { diffStacks } from "../../../operations/diff/stacks";
import { eksWith, planOf } from "../../support/addons";
import { fleetOf, problemsOf } from "../../support/check";
import { documentOf, synthStacks, valuesOf } from "../../support/synth";

const STACK = "kube-prometheus-stack";
const CRDS = "prometheus-operator-crds";
const LBC = "aws-load-balancer-controller";
const VELERO = { bucket: "backups" };
const EXISTING = { kind: "eks", existing: true, region: "eu-west-1", kubernetesVersion: "1.36" };

const on = (shape: Shape, addons, more = {}) => ({ ...SHAPES[shape], addons, ...more });
const stackOf = (cluster) => synthStacks(fleetOf(cluster))["shop-addons"];
const found = (cluster) => problemsOf(fleetOf(cluster)).map(({ severity, rule }) => `${severity} ${rule}`);

const fluentBit = (settings) => eksWith({ "aws-for-fluent-bit": { version: "0.1.34", ...settings } });
const velero = (settings, cluster = {}) => eksWith({ velero: { ...VELERO, ...settings } }, cluster);
const envoy = (settings) => ({ "envoy-gateway": settings });
const gatewayCertificates = { "cert-manager": { values: { config: { enableGatewayAPI: true } } } };

test.each<[string, object, object]>([
  [
    "error addons/built-into-gke",
    on("GKE", { "snapshot-controller": {} }),
    on("Kubernetes", { "snapshot-controller": {} }),
  ],
  [
    "error addons/not-on-fargate",
    on("Fargate", { "aws-for-fluent-bit": {} }),
    on("Fargate", { "aws-for-fluent-bit": {} }, { nodeGroups: SHAPES.IPv4.nodeGroups }),
  ],
  ["error addons/no-load-balancer-controller", on("IPv6", envoy({})), on("IPv6", { ...envoy({}), [LBC]: {} })],
  ["error addons/no-load-balancer-controller", on("Fargate", envoy({})), on("Auto Mode", envoy({}))],
  [
    "error addons/cannot-share-gateway-api",
    on("Autopilot", envoy({ version: "v1.8.3" })),
    on("GKE", envoy({ version: "v1.8.3" })),
  ],
  [
    "error addons/cannot-share-gateway-api",
    eksWith(envoy({ gatewayApi: false }), { delivery: "argo-cd" }),
    eksWith(envoy({ gatewayApi: false, delivery: "helm" }), { delivery: "argo-cd" }),
  ],
  ["error addons/too-old-for-pod-identity", fluentBit({}), fluentBit({ identity: "irsa" })],
  [
    "error addons/no-kubectl-image",
    velero({ version: "10.1.3" }),
    velero({ version: "10.1.3" }, { kubernetesVersion: "1.33" }),
  ],
  [
    "warning addons/auto-mode-volumes-skipped",
    on("Auto Mode", { velero: { ...VELERO, values: { extraObjects: [] } } }),
    on("Auto Mode", { velero: VELERO }),
  ],
  [
    "warning addons/auto-mode-volumes-skipped",
    { ...EXISTING, autoMode: {}, addons: { velero: VELERO } },
    { ...EXISTING, addons: { velero: VELERO } },
  ],
  [
    "warning addons/companion-behind",
    eksWith({ [STACK]: {}, [CRDS]: { version: "30.0.1" } }),
    eksWith({ [STACK]: {}, [CRDS]: { version: "31.0.0" } }),
  ],
  [
    "warning addons/unsupported-version",
    eksWith({ keda: { version: "2.13.0" } }),
    eksWith({ keda: { version: "~2.19" } }),
  ],
  [
    "warning addons/unsupported-version",
    eksWith({ keda: { version: "3.0.0" } }),
    eksWith({ keda: { version: "2.21.0-rc.1" } }),
  ],
  ["error order/missing-crd", on("IPv4", gatewayCertificates), on("IPv4", { ...gatewayCertificates, ...envoy({}) })],
  ["error order/missing-crd", on("GKE", gatewayCertificates), on("Autopilot", gatewayCertificates)],
])("%s, case %#", (problem, broken, valid) => {
  expect(found(broken)).toEqual([problem]);
  expect(found(valid).filter((one) => one === problem || one.startsWith("error"))).toEqual([]);
});

test.each<Shape>(["IPv6", "Fargate"])("on %s, ingress-nginx needs the load balancer controller", (shape) => {
  expect(pairOf(shape, "ingress-nginx")).toMatchObject({ needs: LBC, reason: undefined });
});

test("each definition serves its pinned version", () => {
  for (const { chart, ...definition } of definitions) {
    expect(definition.versions).toBeDefined();
    expect(servesVersion({ ...definition, chart: { ...chart, version: "" } }, chart.version)).toBe(true);
  }
});

test("Prometheus on Autopilot keeps off the hosts and out of kube-system", () => {
  const json = stackOf(on("Autopilot", { [STACK]: {} }));
  expect(json.resource.helm_release[CRDS].namespace).toBe(CRDS);
  expect(valuesOf(json, STACK)).toMatchObject({
    ...{ nodeExporter: { enabled: false }, coreDns: { enabled: false }, kubeProxy: { enabled: false } },
    ...{ kubelet: { namespace: "monitoring" }, prometheusOperator: { kubeletService: { namespace: "monitoring" } } },
  });
});

test.each<[Shape, boolean]>([
  ["IPv4", true],
  ["Kubernetes", true],
  ["GKE", false],
  ["Auto Mode", false],
  ["Fargate", false],
])("on %s, Prometheus misses kube-proxy: %s", (shape, isMissed) => {
  const { kubeProxy, defaultRules } = valuesOf(stackOf(on(shape, { [STACK]: {} })), STACK);
  expect(kubeProxy?.enabled !== false && defaultRules?.rules.kubeProxy !== false).toBe(isMissed);
});

test("Fluent Bit listens on the family of its pods", () => {
  expect(planOf("aws-for-fluent-bit", {}, { ipFamily: "ipv6" }).values.service).toEqual({
    extraService: expect.stringMatching(/HTTP_Listen \[::\]\n.*Health_Check On/s),
  });
  expect(planOf("aws-for-fluent-bit").values).not.toHaveProperty("service");
});

test.each([on("Autopilot", envoy({})), on("GKE", envoy({}), { features: { gatewayApi: true } })])(
  "Envoy Gateway installs only its own CRDs where GKE has the Gateway API, case %#",
  (cluster) => {
    const json = stackOf(cluster);
    const crds = "envoy-gateway_crds-folder";
    expect(valuesOf(json, "envoy-gateway").crds).toEqual({ enabled: false });
    expect(documentOf(json, json.data.helm_template[crds].values).crds).toEqual({ enabled: true });
    expect(valuesOf(json, crds).leftOut).toEqual(["gateway.networking.k8s.io", "gateway.networking.x-k8s.io"]);
  },
);

test("Velero takes CSI snapshots on Auto Mode, after the snapshot controller", () => {
  const json = stackOf(on("Auto Mode", { velero: VELERO }));
  expect(json.resource.helm_release.velero.depends_on).toContain("helm_release.snapshot-controller");
  expect(valuesOf(json, "velero")).toMatchObject({
    configuration: { features: "EnableCSI" },
    extraObjects: [{ kind: "VolumeSnapshotClass", driver: "ebs.csi.eks.amazonaws.com" }],
  });
  expect(stackOf(on("IPv4", { velero: VELERO })).resource.helm_release).not.toHaveProperty("snapshot-controller");
});

describe("companions follow the version", () => {
  test.each([
    [{ [STACK]: { version: "79.5.0" } }, "24.0.2"],
    [{ [STACK]: { version: "86.0.0" }, [CRDS]: {} }, "29.0.0"],
    [{ [STACK]: { version: "86.0.0" }, [CRDS]: { version: "31.0.1" } }, "31.0.1"],
  ])("%j gets the CRDs of %s", (addons, version) => {
    expect(stackOf(eksWith(addons)).resource.helm_release[CRDS].version).toBe(version);
  });

  test.each([
    ["10.1.3", "v1.12.2"],
    ["11.4.0", "v1.13.2"],
    [undefined, "v1.14.0"],
  ])("Velero's chart %s gets the plugin %s", (version, tag) => {
    expect(planOf("velero", { ...VELERO, version }).values.initContainers).toMatchObject([
      { image: `docker.io/velero/velero-plugin-for-aws:${tag}` },
    ]);
  });

  test("a mirror gives Envoy no tag of another version", () => {
    const mirrors = { images: { "docker.io": "mirror.test" } };
    const imagesOf = (version) =>
      JSON.stringify(planOf("envoy-gateway", { version }, {}, { mirrors }).values)
        .match(/mirror\.test[^"]*(envoy|ratelimit[^"]*)"/g)!
        .sort();
    expect(imagesOf("v1.8.1")).toEqual(['mirror.test/envoyproxy/envoy"', 'mirror.test/envoyproxy/ratelimit"']);
    expect(imagesOf("v1.7.3")).toEqual(['mirror.test/envoyproxy/envoy"', 'mirror.test/envoyproxy/ratelimit:05c08d03"']);
  });
});

test.each([
  ["helm", "2.9.0", "2.8.0", /goes back from 2.9.0 to 2.8.0/],
  ["helm", "1.2.0", "2.9.0", /new major version/],
  ["helm", "2.8.0", "2.9.0", undefined],
  ["argo-cd", "2.9.0", "2.8.0", /goes back/],
  ["argo-cd", "1.2.0", "2.9.0", /new major version/],
])("under %s, a chart's move from %s to %s has the risk %s", (delivery, from, to, risk) => {
  const [before, after] = [from, to].map((version) => {
    const cluster = { kind: "kubernetes", delivery, addons: { "external-secrets": { version } } };
    return new Map(Object.entries(synthStacks(fleetOf(cluster))));
  });
  expect(diffStacks(before!, after!).map((change) => change.risk)).toEqual([risk && expect.stringMatching(risk)]);
});
