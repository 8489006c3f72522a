import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { TerraformVariable } from "cdktf";
import { diffStacks } from "../../../operations/diff/stacks";
import { HelmRelease, ReleaseRecovery } from "../../../constructs/exports/kubernetes";
import { synthStack, synthStacks, testStack } from "../../support/synth";

const chart = { chart: "oci://example.com/web", version: "1.0.0" };
const stacksWith = (cluster) => synthStacks({ version: 1, clusters: { rig: { kind: "kubernetes", ...cluster } } });

function recovering() {
  const stack = testStack();
  new HelmProvider(stack, "helm");
  new KubernetesProvider(stack, "kubernetes");
  new ReleaseRecovery(stack, "keelson");
  return stack;
}

test("it looks for its stack's releases by namespace, and they wait for it", () => {
  const stack = recovering();
  const provider = new HelmProvider(stack, "other", { alias: "other" });
  new HelmRelease(stack, "web", { ...chart, namespace: "constructor" });
  new HelmRelease(stack, "api", { ...chart, namespace: "constructor" });
  new HelmRelease(stack, "cache", chart);
  new HelmRelease(stack, "elsewhere", { ...chart, transform: { release: { provider } } });
  new HelmRelease(stack, "unknown", { ...chart, namespace: new TerraformVariable(stack, "place", {}).stringValue });

  const { data, resource } = synthStack(stack);
  expect(data.kubernetes_resources.keelson_records.for_each).toEqual({ constructor: "api,web", default: "cache" });
  const waiting = Object.entries(resource.helm_release).filter(([, one]) =>
    one.depends_on?.includes("helm_release.keelson_recovery"),
  );
  expect(waiting.map(([name]) => name)).toEqual(["api", "cache", "web"]);
  expect(resource.helm_release.cache.set_list).toContain('keelson_recovery["default/cache"]');
});

test("with no release it looks nowhere", () => {
  expect(synthStack(recovering()).data.kubernetes_resources.keelson_records.for_each).toBe("${{}}");
});

test("a fleet's stack has it when it has a release, unless it is turned off", () => {
  const hasIt = (cluster) => JSON.stringify(stacksWith(cluster)).includes("keelson_recovery");
  const releases = { web: chart };
  expect([hasIt({ releases }), hasIt({}), hasIt({ releases, recoverReleases: false })]).toEqual([true, false, false]);
});

test("diff does not count it as a change", () => {
  const [before, after] = [{ releases: { web: chart } }, {}].map((one) => new Map(Object.entries(stacksWith(one))));
  expect(diffStacks(before, after).map(({ address }) => address)).toEqual(["helm_release.web"]);
});

test("a user's own set_list stays", () => {
  const stack = recovering();
  const own = [{ name: "hosts", value: ["a"] }];
  new HelmRelease(stack, "overridden", chart).release.addOverride("set_list", own);
  new HelmRelease(stack, "transformed", { ...chart, transform: { release: { setList: own } } });
  const { overridden, transformed } = synthStack(stack).resource.helm_release;
  expect([overridden.set_list, transformed.set_list]).toEqual([own, own]);
});

test("with aliased providers it covers the releases that use the same one", () => {
  const stack = testStack();
  const release = { provider: new HelmProvider(stack, "helm", { alias: "shop" }) };
  const records = { provider: new KubernetesProvider(stack, "kubernetes", { alias: "shop" }) };
  new ReleaseRecovery(stack, "keelson", { transform: { release, records } });
  new HelmRelease(stack, "web", { ...chart, transform: { release } });
  expect(synthStack(stack).data.kubernetes_resources.keelson_records).toMatchObject({
    provider: "kubernetes.shop",
    for_each: { default: "web" },
  });
});
