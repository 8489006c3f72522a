import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { addonsSchema, catalogue, chosenAddons } from "../../../constructs/addons";
import { stepsTo, tolerationsForGroups } from "../../../constructs/addons/plan";
import { VALUE_NAMES } from "../../../constructs/addons/value-names";
import { isMap, valueAt } from "../../../constructs/core/maps";
import { unknownChartValues } from "../../../constructs/kubernetes/helm/chart-values";
import { chosen, planOf, VARIANTS } from "../../support/addons";
import { describeWithUpstream } from "../../support/upstream";

const TAINT = { key: "dedicated", value: "system", effect: "NoSchedule" } as const;
const MIRRORS = {
  images: { "public.ecr.aws": "m.example.com", "registry.k8s.io": "m.example.com", "quay.io": "m.example.com" },
};

const everything = (name, options) =>
  planOf(name, { ...options, nodeSelector: { pool: "a" } }, { tolerations: [TAINT] }, { mirrors: MIRRORS }).values;

test.each(VARIANTS)("%s with %j derives no value that its own check would warn of", (name, options) => {
  expect(VALUE_NAMES[name]?.version).toBe(catalogue[name].chart.version);
  expect([...unknownChartValues(name, everything(name, options))]).toEqual([]);
});

describeWithUpstream("against upstream's values.yaml", (upstream) => {
  const fileOf = (chart) => join(upstream, "charts", `${chart}-${VALUE_NAMES[chart]!.version}`, "values.yaml");
  const read = new Map();
  const defaultsOf = (chart) =>
    read.get(chart) ?? read.set(chart, parse(readFileSync(fileOf(chart), "utf8"))).get(chart);
  // The folder has no values for cert-manager, external-dns, external-secrets and the snapshot controller.
  const variants = VARIANTS.filter(([name]) => existsSync(fileOf(name)));

  /** The keys that the chart lacks. A map that it leaves empty takes any. */
  const strangers = (values, defaults, path = "") =>
    Object.entries(values).flatMap(([key, value]) => {
      if (!(key in defaults)) return [path + key];
      const isOpen =
        !isMap(defaults[key]) || Object.keys(defaults[key]).length === 0 || /^(nodeSelector|extraArgs)$/.test(key);
      return isMap(value) && !isOpen ? strangers(value, defaults[key], `${path}${key}.`) : [];
    });

  test.each(variants)("%s with %j sets only keys that the chart has", (name, options) => {
    // These are in the chart's file as comments.
    const commented = name === "ingress-nginx" ? /\.image\.registry$/ : /^$/;
    expect(strangers(everything(name, options), defaultsOf(name)).filter((key) => !commented.test(key))).toEqual([]);
  });

  test.each(variants)("%s with %j knows the chart's images", (name) => {
    for (const { name: image, at, registryAt } of chosen(name).definition.images ?? []) {
      const repository = valueAt(defaultsOf(name), stepsTo(at));
      expect(registryAt ? image.replace(/^[^/]+\//, "") : image).toBe(repository);
    }
  });

  test.each([...new Set(variants.map(([name]) => name)), "karpenter"])("%s's own defaults draw no warning", (chart) => {
    expect([...unknownChartValues(chart, defaultsOf(chart))]).toEqual([]);
  });
});

describe("a misspelt chart value", () => {
  const found = (chart, values, version?) =>
    [...unknownChartValues(chart, values, version)].map(({ path, fix }) => [path.join("."), fix]);

  test.each([
    ["cluster-autoscaler", { replicaCont: 2 }, "values.replicaCont", "replicaCount"],
    ["cluster-autoscaler", { rbac: { serviceAcount: {} } }, "values.rbac.serviceAcount", "serviceAccount"],
    [
      "karpenter",
      { settings: { featureGates: { spotToSpotConsolidaton: true } } },
      "values.settings.featureGates.spotToSpotConsolidaton",
      "spotToSpotConsolidation",
    ],
    [
      "karpenter",
      { "settings.batchIdleDuration": "2s" },
      "values.settings.batchIdleDuration",
      "settings: { batchIdleDuration: … }",
    ],
  ])("of %s is told the nearest name", (chart, values, path, meant) => {
    expect(found(chart, values)).toEqual([[path, `Did you mean "${meant}"?`]]);
  });

  test("like no other is reported only for the pinned version", () => {
    expect(found("metrics-server", { somethingNew: 1 })).toHaveLength(1);
    expect(found("metrics-server", { somethingNew: 1 }, "9.0.0")).toEqual([]);
  });

  test("is not looked for in a free map, or in a chart that Keelson does not know", () => {
    expect(found("cluster-autoscaler", { extraArgs: { vv: 1 }, podLabels: { a: "b" }, global: {} })).toEqual([]);
    expect(found("constructor", { a: 1 })).toEqual([]);
  });
});

test("the user's values win, and a null stays", () => {
  const { values } = planOf("cluster-autoscaler", { values: { image: { tag: "v9" }, extraArgs: { expander: null } } });
  expect(values).toMatchObject({
    image: { tag: "v9" },
    extraArgs: { expander: null, "balance-similar-node-groups": true },
  });
});

test.each([
  ["1.30", "v1.30.7"],
  ["1.36", "v1.36.1"],
  ["1.37", "v1.37.0"],
])("the autoscaler's image for Kubernetes %s is %s", (kubernetesVersion, tag) => {
  expect(planOf("cluster-autoscaler", {}, { kubernetesVersion }).values.image).toEqual({ tag });
});

test("taints are tolerated only when no group is open", () => {
  expect(tolerationsForGroups([[TAINT], [TAINT]])).toEqual([{ ...TAINT, operator: "Equal" }]);
  expect(tolerationsForGroups([[TAINT], []])).toEqual([]);
  expect(tolerationsForGroups([[TAINT], [{ ...TAINT, effect: "PreferNoSchedule" }]])).toEqual([]);
});

test("add-ons come after the load balancer controller, and after what they require", () => {
  const addons = addonsSchema.parse({ "aws-ebs-csi-driver": { snapshots: true }, "aws-load-balancer-controller": {} });
  expect(chosenAddons(addons, "eks").map(({ definition }) => definition.name)).toEqual([
    "aws-load-balancer-controller",
    "snapshot-controller",
    "aws-ebs-csi-driver",
  ]);
});

test.each([
  [
    { addons: ["aws-load-balancer-controller"] },
    "internet-facing",
    { type: "external", "nlb-target-type": "ip", scheme: "internet-facing" },
  ],
  [{}, undefined, { type: "nlb", scheme: "internal", internal: "true" }],
])("ingress-nginx states its scheme to whichever controller the cluster has", (cluster, scheme, expected) => {
  const annotations = valueAt(planOf("ingress-nginx", { scheme }, cluster).values, [
    "controller",
    "service",
    "annotations",
  ]);
  expect(annotations).toEqual(
    Object.fromEntries(
      Object.entries(expected).map(([key, value]) => [`service.beta.kubernetes.io/aws-load-balancer-${key}`, value]),
    ),
  );
});
