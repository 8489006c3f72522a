import { fleetOf, rulesFiredBy } from "../../support/check";
import { eksCluster } from "../../support/eks";
import { synthStacks, valuesOf } from "../../support/synth";

const withOverlay = (overlay, karpenter = {}) =>
  eksCluster({ karpenter: { nodeOverlays: { plan: { requirements: [], ...overlay } }, ...karpenter } });
const requiring = (key, operator, ...values) => withOverlay({ requirements: [{ key, operator, values }] });

test("overlays switch their feature gate on, and come before the pools", () => {
  const json = synthStacks(fleetOf(withOverlay({ priceAdjustment: "-20%", capacity: { "a.io/b": 0.5 } })))[
    "shop-addons"
  ];
  expect(valuesOf(json, "karpenter_controller").settings.featureGates).toEqual({ nodeOverlay: true });
  expect(valuesOf(json, "karpenter_node-overlays").objects).toEqual([
    {
      apiVersion: "karpenter.sh/v1alpha1",
      kind: "NodeOverlay",
      metadata: { name: "plan" },
      spec: { requirements: [], priceAdjustment: "-20%", capacity: { "a.io/b": "0.5" } },
    },
  ]);
  expect(json.resource.helm_release["karpenter_node-pools"].depends_on).toContain(
    "helm_release.karpenter_node-overlays",
  );
});

test.each([
  ["karpenter/invalid-overlay", withOverlay({ price: "1", priceAdjustment: "+1" }), withOverlay({ price: "1" })],
  [
    "karpenter/invalid-overlay",
    withOverlay({ capacity: { memory: "1Gi" } }),
    withOverlay({ capacity: { "hugepages-2Mi": "1Gi" } }),
  ],
  [
    "karpenter/invalid-overlay-requirement",
    requiring("karpenter.k8s.aws/instance-famly", "In", "m5"),
    requiring("karpenter.sh/nodepool", "In", "a"),
  ],
  [
    "karpenter/invalid-overlay-requirement",
    requiring("karpenter.sh/capacity-type", "In", "ondemand"),
    requiring("team", "In", "a"),
  ],
  ["karpenter/invalid-overlay-requirement", requiring("team", "NotIn"), requiring("team", "Exists")],
  [
    "karpenter/invalid-overlay-requirement",
    requiring("karpenter.k8s.aws/instance-cpu", "Gt", "1.5"),
    requiring("karpenter.k8s.aws/instance-cpu", "Gte", "2"),
  ],
  ["schema/invalid-value", withOverlay({ priceAdjustment: "20%" }), withOverlay({ priceAdjustment: "-100%" })],
])("%s finds mistake %#, and passes its neighbour", (name, wrong, right) => {
  expect(rulesFiredBy(wrong)).toEqual([name]);
  expect(rulesFiredBy(right)).toEqual([]);
});

test("a Karpenter from before overlays is refused", () => {
  expect(rulesFiredBy(withOverlay({}, { version: "1.6.3" }))).toContain("karpenter/invalid-overlay");
  expect(rulesFiredBy(withOverlay({}, { version: "1.7.0" }))).not.toContain("karpenter/invalid-overlay");
});
