import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { AwsAddon, EksCluster, Karpenter } from "../../../constructs/exports/aws";
import { defineAddon } from "../../../constructs/exports/common";
import { Manifests } from "../../../constructs/exports/kubernetes";
import { synthStack, testStack, warningsOf } from "../../support/synth";

/** A stack with an add-on that the catalogue lacks. */
function withOwn(facts, props = {}) {
  const stack = testStack();
  new AwsProvider(stack, "aws");
  new HelmProvider(stack, "helm");
  const cluster = EksCluster.fromExisting(stack, "cluster", { name: "shop", kubernetesVersion: "1.35" });
  const chart = { repository: "https://charts.example.com", name: "own", version: "1.0.0" };
  const definition = defineAddon({ name: "own", summary: "Ours.", chart, namespace: "own", ...facts });
  new AwsAddon(stack, "own", { cluster, definition, ...props });
  return { stack, cluster };
}

test("its value names are checked, and loaded only when values are given", () => {
  const valueNames = jest.fn(() => ({ chart: "own", version: "1.0.0", sections: { "": "replicas" } }));
  withOwn({ valueNames });
  expect(valueNames).not.toHaveBeenCalled();
  expect(warningsOf(withOwn({ valueNames }, { values: { replica: 2 } }).stack).join()).toContain('mean "replicas"');
});

test("its own rules run", () => {
  const check = ({ namespace }) => [{ path: ["namespace"], message: `Not in ${namespace}.`, fix: "Move it." }];
  const { stack } = withOwn({ rules: [{ name: "own/namespace", severity: "error", summary: "", check }] });
  expect(() => synthStack(stack)).toThrow(/own\/namespace.*Not in own\./s);
});

test("its role is held to the cluster's name", () => {
  const facts = {
    serviceAccount: { name: "own", at: "serviceAccount" },
    statements: () => [{ actions: ["s3:GetObject"], resources: ["*"] }],
    clusterNameAt: () => "cluster.name",
  };
  const { stack } = withOwn(facts, { values: { cluster: { name: "other" } } });
  expect(() => synthStack(stack)).toThrow("addons/other-cluster-name");
});

test("it may not drain nodes beside Karpenter", () => {
  const { stack, cluster } = withOwn({ drainsOn: () => "all" });
  new Karpenter(stack, "karpenter", { cluster });
  expect(() => synthStack(stack)).toThrow("addons/two-interruption-handlers");
});

test("manifests may not hold an object that its values list", () => {
  const objectLists = [{ at: "classes", group: "storage.k8s.io", kind: "StorageClass" }];
  const { stack } = withOwn({ objectLists }, { values: { classes: [{ name: "fast" }] } });
  const objects = [{ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: "fast" } }];
  new Manifests(stack, "classes", { objects });
  expect(() => synthStack(stack)).toThrow("manifests/two-owners");
});

test("it gets a teardown guard for its leftovers", () => {
  const kinds = [{ group: "example.com", resource: "buckets" }];
  const leftovers = { releaseName: "own-teardown", refusal: "buckets-remain", kinds, defaultTimeout: "3m" };
  const { resource } = synthStack(withOwn({ leftovers }).stack);
  expect(resource.helm_release.own_teardown_hook.depends_on).toContain("helm_release.own");
});
