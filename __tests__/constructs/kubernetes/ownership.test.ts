import { eksWith } from "../../support/addons";
import { fleetOf, problemsOf } from "../../support/check";
import { gkeCluster } from "../../support/gke";
import { karpenterCluster } from "../../support/karpenter";

const object = (apiVersion, kind, name, metadata = {}) => ({ apiVersion, kind, metadata: { name, ...metadata } });
const namespace = (name, metadata = {}) => object("v1", "Namespace", name, metadata);
const kept = (name) => namespace(name, { annotations: { "helm.sh/resource-policy": "keep" } });
const holding = (one, group = {}, others = {}) => ({ manifests: { ...others, mine: { objects: [one], ...group } } });
const anyCluster = (...parts) => Object.assign({ kind: "kubernetes" }, ...parts);
const web = { releases: { web: { chart: "oci://example.com/web", version: "1.0.0", namespace: "shop" } } };
const certs = { addons: { "cert-manager": {} } };
const adopt = { adopt: true };
const role = (serviceAccount = {}) => ({
  workloadRoles: {
    web: { namespace: "shop", serviceAccount, policyArns: { read: "arn:aws:iam::aws:policy/ReadOnlyAccess" } },
  },
});
const ebs = (storageClass, contents) => eksWith({ "aws-ebs-csi-driver": { storageClass } }, contents);
const gp3 = holding(object("storage.k8s.io/v1", "StorageClass", "gp3"));
const pool = (name) =>
  karpenterCluster({}, {
    ...holding(object("karpenter.sh/v1", "NodePool", name)),
    waivers: [{ rule: "karpenter/pool-in-manifests", path: "manifests.mine", reason: "Tested below." }],
  } as object);
const account = holding(object("v1", "ServiceAccount", "web"), { namespace: "shop" });
const inTwo = (one) => anyCluster(holding(one, { namespace: "a" }, { other: { namespace: "b", objects: [one] } }));

// prettier-ignore
describe.each([
  ["namespace-exists", "its own namespace", anyCluster(holding(namespace("shop"), { namespace: "shop" })), anyCluster(holding(namespace("shop")))],
  ["namespace-exists", "its own namespace, adopted on a new cluster", gkeCluster(holding(namespace("shop"), { namespace: "shop", ...adopt })), anyCluster(holding(namespace("shop"), { namespace: "shop", ...adopt }))],
  ["namespace-exists", "a release that it waits for", anyCluster(web, holding(namespace("shop"), { dependsOn: ["web"] })), anyCluster(web, holding(namespace("shop")))],
  ["namespace-exists", "an add-on", anyCluster(certs, holding(namespace("cert-manager"))), anyCluster(certs, holding(kept("cert-manager"), adopt))],
  ["namespace-exists", "a workload role", eksWith({}, { ...role(), ...holding(namespace("shop")) }), eksWith({}, { ...role({ existing: true }), ...holding(namespace("shop")) })],
  ["namespace-exists", "Kubernetes", anyCluster(holding(namespace("default"))), anyCluster(holding(kept("default"), adopt))],
  ["namespace-goes-early", "an add-on", anyCluster(certs, holding(namespace("cert-manager"), adopt)), anyCluster(holding(namespace("cert-manager"), adopt))],
  ["two-owners", "a StorageClass", ebs({}, gp3), ebs({ create: false }, gp3)],
  ["two-owners", "a NodePool", pool("spot"), pool("other")],
  ["two-owners", "a workload role's account", eksWith({}, { ...role(), ...account }), eksWith({}, { ...role({ existing: true }), ...account })],
  ["two-owners", "two groups", inTwo(namespace("shop")), inTwo(object("v1", "ConfigMap", "shop"))],
])("manifests/%s, for %s", (rule, _, broken, valid) => {
  test("fires", () => {
    expect(problemsOf(fleetOf(broken))).toMatchObject([
      { rule: `manifests/${rule}`, path: expect.stringContaining("manifests.mine.objects[0]") },
    ]);
  });
  test("passes the nearest valid case", () => expect(problemsOf(fleetOf(valid))).toEqual([]));
});

test("a NodePool among manifests is pointed to its place, where Keelson runs Karpenter", () => {
  const contents = holding(object("karpenter.sh/v1", "NodePool", "other"));
  expect(problemsOf(fleetOf(karpenterCluster({}, contents as object)))).toMatchObject([
    { rule: "karpenter/pool-in-manifests" },
  ]);
  expect(problemsOf(fleetOf(eksWith({}, contents)))).toEqual([]);
});
