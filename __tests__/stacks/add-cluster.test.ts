import { App } from "cdktf";
import { AwsAddon, EksCluster, Karpenter } from "../../constructs/exports/aws";
import { HelmRelease } from "../../constructs/exports/kubernetes";
import { addClusterStacks, loadFleet } from "../../stacks";
import { karpenterCluster } from "../support/karpenter";
import { scratchFolder } from "../support/synth";

const chart = { chart: "oci://example.com/web", version: "1.0.0" };
const contents = { releases: { web: chart, api: chart }, addons: { "metrics-server": {} } };
const { fleet } = loadFleet({ version: 1, clusters: { shop: karpenterCluster({}, contents) } });
const [infra, addons] = addClusterStacks(new App({ outdir: scratchFolder() }), fleet.clusters[0]);

test("a fleet's stacks hand out their constructs, and not the parts of those", () => {
  expect(infra.constructOf(EksCluster).facts.name).toBe("shop");
  expect(addons.constructOf(Karpenter).controller.release.nameInput).toBe("karpenter");
  expect(addons.constructOf(AwsAddon).definition.name).toBe("metrics-server");
  expect(addons.constructOf(HelmRelease, "api").release.nameInput).toBe("api");
  expect(addons.constructsOf(HelmRelease)).toHaveLength(2);
});

test("asking for none or for several names the choices", () => {
  expect(() => infra.constructOf(Karpenter)).toThrow(/shop-infra has no Karpenter.*other stack/s);
  expect(() => addons.constructOf(HelmRelease)).toThrow(/more than one HelmRelease.*"web"/s);
});
