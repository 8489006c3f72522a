import { eksWith, ZONE } from "../support/addons";
import { fleetOf, problemsOf } from "../support/check";
import { karpenterCluster } from "../support/karpenter";
import { synthStacks, valuesOf } from "../support/synth";

const LBC = "aws-load-balancer-controller";
const CRDS = "helm_release.prometheus-operator-crds";
const stackOf = (cluster) => synthStacks(fleetOf(cluster))["shop-addons"];
const withAddons = (addons, karpenter = {}) => stackOf(karpenterCluster(karpenter, { addons } as object));

test("with monitoring, its CRDs come first and Karpenter and the add-ons are scraped", () => {
  const json = withAddons({ "kube-prometheus-stack": {}, [LBC]: {}, "external-dns": { zones: [ZONE] } });
  const releases = json.resource.helm_release;
  for (const name of ["karpenter_controller", LBC, "external-dns"]) {
    expect(valuesOf(json, name).serviceMonitor).toEqual({ enabled: true });
  }
  for (const name of ["karpenter_crds", LBC, "external-dns"]) expect(releases[name].depends_on).toContain(CRDS);
  expect(releases["kube-prometheus-stack"].depends_on).toEqual(
    expect.arrayContaining([CRDS, "helm_release.karpenter_node-pools"]),
  );
});

test("without it nothing is, and the user's values win over it", () => {
  const off = { values: { serviceMonitor: { enabled: false } } };
  expect(valuesOf(withAddons({ [LBC]: {} }), "karpenter_controller")).not.toHaveProperty("serviceMonitor");
  const json = withAddons({ "prometheus-operator-crds": {}, [LBC]: off }, off);
  for (const name of ["karpenter_controller", LBC]) expect(valuesOf(json, name).serviceMonitor.enabled).toBe(false);
});

test("under Argo CD the CRDs still come by Helm, and the Applications are scraped", () => {
  const json = stackOf(eksWith({ "kube-prometheus-stack": {}, "metrics-server": {} }, { delivery: "argo-cd" }));
  expect(json.resource.helm_release["prometheus-operator-crds"].chart).toBe("prometheus-operator-crds");
  const { valuesObject } = valuesOf(json, "metrics-server_application").objects.at(-1).spec.source.helm;
  expect(valuesObject.serviceMonitor).toEqual({ enabled: true });
});

test("Envoy Gateway comes before the load balancer controller, and still writes its annotations", () => {
  const json = stackOf(eksWith({ "envoy-gateway": {}, [LBC]: {} }));
  expect(json.resource.helm_release[LBC].depends_on).toContain("helm_release.envoy-gateway");
  expect(JSON.stringify(valuesOf(json, "envoy-gateway"))).toContain('load-balancer-type":"external"');
});

const elsewhere = { values: { cloudWatchLogs: { logGroupName: "apps" } } };

test.each([
  [
    "addons/other-log-group",
    { "aws-for-fluent-bit": elsewhere },
    { "aws-for-fluent-bit": { ...elsewhere, logGroup: "apps" } },
  ],
  ["addons/no-backup-location", { velero: {} }, { velero: { bucket: "backups" } }],
])("%s fires, and not on the nearest valid case", (rule, wrong, right) => {
  expect(problemsOf(fleetOf(eksWith(wrong)))).toMatchObject([{ rule }]);
  expect(problemsOf(fleetOf(eksWith(right)))).toEqual([]);
});
