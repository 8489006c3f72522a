import { INERT, type Installable } from "../../constructs/kubernetes/installable";
import { InstallOrder } from "../../constructs/kubernetes/order/install-order";
import { eksWith, newEksWith, ZONE } from "../support/addons";
import { fleetOf, problemsOf } from "../support/check";
import { karpenterCluster } from "../support/karpenter";
import { synthStacks } from "../support/synth";

const LBC = "aws-load-balancer-controller";
const chart = { chart: "oci://example.com/web", version: "1.0.0" };
const object = (apiVersion, kind, name = "one", rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const settings = (name = "one") => ({ objects: [object("v1", "ConfigMap", name)] });
const crdOf = (group, kind) => ({
  objects: [object("apiextensions.k8s.io/v1", "CustomResourceDefinition", group, { spec: { group, names: { kind } } })],
});
const monitorCrd = crdOf("monitoring.coreos.com", "ServiceMonitor");
const issuer = { objects: [object("cert-manager.io/v1", "ClusterIssuer")] };
const scraped = { zones: [ZONE], values: { serviceMonitor: { enabled: true } } };
const stackOf = (cluster) => synthStacks(fleetOf(cluster))["shop-addons"];
const withKarpenter = (karpenter, contents) => karpenterCluster(karpenter, contents);
const many = (length, entry) => Object.fromEntries(Array.from({ length }, (_, n) => entry(n)));

function awaited(json, address) {
  const found = new Set([address]);
  for (const one of found) {
    const [type, name] = one.split(".");
    for (const next of (type === "module" ? json.module : json.resource[type])?.[name]?.depends_on ?? [])
      found.add(next);
  }
  return [...found].slice(1);
}

function expectOrder(json, names) {
  const addresses = names.map((name) => `helm_release.${name}`);
  addresses.slice(1).forEach((address, index) => {
    expect(awaited(json, address)).toContain(addresses[index]);
    expect(awaited(json, addresses[index])).not.toContain(address);
  });
}

// prettier-ignore
test.each([
  ["an add-on after manifests", eksWith({ [LBC]: {}, "metrics-server": { dependsOn: ["first"] } }, { manifests: { first: settings() }, releases: { web: chart } }), [LBC, "first", "metrics-server", "web"]],
  ["a release that is pulled forward, after the other add-ons", eksWith({ "cert-manager": {}, "metrics-server": { dependsOn: ["web"] } }, { releases: { web: chart } }), ["cert-manager", "web", "metrics-server"]],
  ["Karpenter after a release", withKarpenter({ dependsOn: ["cni"] }, { releases: { cni: chart, web: chart } }), ["cni", "karpenter_crds", "karpenter_node-pools", "web"]],
  ["Karpenter after an add-on", withKarpenter({ dependsOn: [LBC] }, { addons: { [LBC]: {}, "cert-manager": {} } }), [LBC, "karpenter_crds", "cert-manager"]],
  ["cert-manager before a controller that asks it for a certificate", newEksWith({ "cert-manager": {}, "metrics-server": {}, [LBC]: { values: { enableCertManager: true } } }), ["cert-manager", LBC, "metrics-server"]],
  ["manifests with a CRD before the add-on that needs it", newEksWith({ "external-dns": scraped }, { manifests: { crds: monitorCrd } } as object), ["crds", "external-dns"]],
  ["a release of a known chart before the add-on that needs its CRD", newEksWith({ [LBC]: { values: { enableCertManager: true } } }, { releases: { certs: { chart: "oci://quay.io/jetstack/charts/cert-manager", version: "1.0.0" } } } as object), ["certs", LBC]],
  ["the Gateway API before the load balancer controller", eksWith({ [LBC]: {} }, { manifests: { api: crdOf("gateway.networking.k8s.io", "HTTPRoute") } }), ["api", LBC]],
  ["a CRD before Karpenter's ServiceMonitor", withKarpenter({ values: scraped.values }, { manifests: { crds: monitorCrd } }), ["crds", "karpenter_controller"]],
  ["a group with a CRD before one with its objects", eksWith({}, { manifests: { use: { objects: [object("x.test/v1", "A")] }, crds: crdOf("x.test", "A") } }), ["crds", "use"]],
  ["manifests that are pulled forward, after their CRD", eksWith({ "cert-manager": {}, [LBC]: { dependsOn: ["issuer"] } }, { manifests: { issuer } }), ["cert-manager", "issuer", LBC]],
  ["a Namespace before the add-on that waits for it", eksWith({ "cert-manager": { dependsOn: ["space"] } }, { manifests: { space: { objects: [object("v1", "Namespace", "cert-manager")] } } }), ["space", "cert-manager"]],
])("%s", (_, cluster, names) => {
  expect(problemsOf(fleetOf(cluster))).toEqual([]);
  expectOrder(stackOf(cluster), names);
});

test("roles do not wait for releases, so an upgrade of a chart leaves their plan known", () => {
  const json = stackOf(withKarpenter({ dependsOn: ["cni"] }, { addons: { [LBC]: {} }, releases: { cni: chart } }));
  for (const address of ["module.karpenter", `aws_eks_pod_identity_association.${LBC}_role`]) {
    expect(awaited(json, address).filter((one) => one.startsWith("helm_release."))).toEqual([]);
  }
});

test("a cycle is one error, which names each link", () => {
  const cluster = eksWith(
    { "cert-manager": { dependsOn: ["web"] } },
    { releases: { web: { ...chart, dependsOn: ["issuer"] } }, manifests: { issuer } },
  );
  expect(problemsOf(fleetOf(cluster))).toMatchObject([
    {
      rule: "order/dependency-cycle",
      path: expect.stringContaining("addons.cert-manager.dependsOn"),
      message: expect.stringContaining(
        'it depends on "web", which depends on "issuer", which needs the ClusterIssuer CRD of "cert-manager"',
      ),
    },
  ]);
});

// prettier-ignore
test.each([
  ["order/dependency-cycle", withKarpenter({ dependsOn: ["web"] }, { releases: { web: { ...chart, dependsOn: ["karpenter"] } } }), withKarpenter({}, { releases: { web: { ...chart, dependsOn: ["karpenter"] } } })],
  ["order/unknown-dependency", eksWith({ "cert-manager": { dependsOn: ["karpenter"] } }), withKarpenter({}, { addons: { "cert-manager": { dependsOn: ["karpenter"] } } })],
  ["order/missing-crd", newEksWith({ "external-dns": scraped }), eksWith({ "external-dns": scraped })],
  ["order/missing-crd", newEksWith({ "external-dns": scraped }, { releases: { web: chart } } as object), newEksWith({ "external-dns": { ...scraped, dependsOn: ["web"] } }, { releases: { web: chart } } as object)],
  ["argo-cd/cannot-wait", eksWith({ "cert-manager": { delivery: "argo-cd" }, "metrics-server": { dependsOn: ["cert-manager"] } }), eksWith({ "cert-manager": { delivery: "argo-cd", dependsOn: ["metrics-server"] }, "metrics-server": {} })],
  ["argo-cd/cannot-wait", eksWith({ "cert-manager": { delivery: "argo-cd" }, [LBC]: { values: { enableCertManager: true } } }), eksWith({ "cert-manager": { delivery: "argo-cd" }, [LBC]: {} })],
])("%s fires, and not on the nearest valid case (%#)", (rule, wrong, right) => {
  expect(problemsOf(fleetOf(wrong))).toMatchObject([{ rule }]);
  expect(problemsOf(fleetOf(right))).toEqual([]);
});

describe("many releases and groups", () => {
  const stackWith = (length, group) =>
    stackOf({
      kind: "kubernetes",
      releases: many(length, (n) => [`r${n}`, { ...chart, namespace: `n${n}` }]),
      manifests: many(length, (n) => [`m${n}`, group(n)]),
    });
  const entries = (json) => JSON.stringify(json).split('"helm_release.').length;

  test("wait through one gate", () => {
    const json = stackWith(40, (n) => settings(`c${n}`));
    expect(
      Object.values<{ depends_on: string[] }>(json.resource.helm_release).every(
        ({ depends_on = [] }) => depends_on.length <= 2,
      ),
    ).toBe(true);
    expect(awaited(json, "helm_release.m7")).toEqual(expect.arrayContaining(["helm_release.r0", "helm_release.r39"]));
  });

  test("take entries in step with their number when each group holds a release's Namespace", () => {
    const [small, large] = [40, 120].map((length) =>
      stackWith(length, (n) => ({ objects: [object("v1", "Namespace", `n${n}`)] })),
    );
    expectOrder(large, ["m77", "r77"]);
    expect(entries(large) / entries(small)).toBeLessThan(3.6);
  });
});

const STAGES = ["karpenter", "webhooks", "addons", "applications", "releases", "manifests"];
const step = (key, stage, dependsOn) => ({ ...INERT, section: stage, path: [stage, key], key, stage, dependsOn });

test("a chain of 20,000 is ordered without running out of stack", () => {
  const order = new InstallOrder(
    Array.from({ length: 20_000 }, (_, n) => step(`r${n}`, "releases", [`r${n + 1}`])),
    STAGES,
  );
  expect(order.phases[0]?.steps[0]?.key).toBe("r19999");
});

test("in random orders, each step comes once, after what it depends on, and keeps its stage unless it is waited for", () => {
  let seed = 7;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  for (let round = 0; round < 300; round++) {
    const steps = Array.from({ length: 9 }, (_, n) =>
      step(`s${n}`, STAGES[random(STAGES.length)], n > 0 && random(2) ? [`s${random(n)}`, `s${random(n)}`] : []),
    );
    const order = new InstallOrder(steps, STAGES);
    const listed = order.phases.flatMap((phase) => phase.steps);
    expect([order.cycles.length, listed.length, new Set(listed).size]).toEqual([0, 9, 9]);
    const free = steps.filter(({ key }) => !steps.some(({ dependsOn }) => dependsOn.includes(key)));
    const pairs = [
      ...steps.flatMap((then) => then.dependsOn.map((key) => [order.named(key), then])),
      ...free.flatMap((then) =>
        steps.filter((one) => STAGES.indexOf(one.stage) < STAGES.indexOf(then.stage)).map((one) => [one, then]),
      ),
    ] as [Installable, Installable][];
    expect(
      pairs.filter(([first, then]) => !order.comesBefore(first, then) || listed.indexOf(first) > listed.indexOf(then)),
    ).toEqual([]);
  }
});
