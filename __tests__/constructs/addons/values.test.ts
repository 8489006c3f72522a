import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { catalogue } from "../../../constructs/addons";
import { isMap, mergeValues, valueAt } from "../../../constructs/core/maps";
import { stepsTo } from "../../../constructs/core/problem";
import { karpenterValueNames } from "../../../constructs/karpenter/values";
import { unknownChartValues } from "../../../constructs/kubernetes/helm/chart";
import { valueSections } from "../../../scripts/value-names/chart";
import { needs, sourcePath, upstreamPath } from "../../e2e/rig/sources";
import { planOf, VARIANTS } from "../../support/addons";

const TAINT = { key: "dedicated", value: "system", effect: "NoSchedule" } as const;
const MIRRORS = {
  images: { "public.ecr.aws": "m.example.com", "registry.k8s.io": "m.example.com", "quay.io": "m.example.com" },
};

const namesOf = (chart) => (chart === "karpenter" ? karpenterValueNames : catalogue[chart]?.valueNames);

const everything = (name, options) =>
  planOf(
    name,
    { ...options, nodeSelector: { pool: "a" } },
    { tolerations: [TAINT], isMonitored: true },
    { mirrors: MIRRORS },
  ).values;

test.each(VARIANTS)("%s with %j derives no value that its own check would warn of", (name, options) => {
  expect(namesOf(name)().version).toBe(catalogue[name].chart.version);
  expect([...unknownChartValues(namesOf(name), everything(name, options))]).toEqual([]);
});

/** The keys that the chart lacks. A map that it leaves empty takes any. */
const strangers = (values, defaults, path = "") =>
  Object.entries(values).flatMap(([key, value]) => {
    if (!(key in defaults)) return [path + key];
    const isOpen =
      !isMap(defaults[key]) || Object.keys(defaults[key]).length === 0 || /^(nodeSelector|extraArgs|config)$/.test(key);
    return isMap(value) && !isOpen ? strangers(value, defaults[key], `${path}${key}.`) : [];
  });

for (const name of [...Object.keys(catalogue), "karpenter"]) {
  const { chart, version, sections } = namesOf(name)();
  const folder = `charts/${chart}-${version}`;
  const isInUpstream = existsSync(upstreamPath(folder));

  needs({ sources: [folder] }).test(`the value names of ${name} are what the generator finds`, async () => {
    expect(sections).toEqual(valueSections(sourcePath(folder)));
  });

  needs(isInUpstream ? { upstream: [folder] } : { sources: [folder] }).describe(`${name}'s values.yaml`, () => {
    const file = join((isInUpstream ? upstreamPath : sourcePath)(folder), "values.yaml");
    let defaults;
    beforeAll(() => {
      const read = (path) => parse(readFileSync(path, "utf8"), { maxAliasCount: -1, uniqueKeys: false }) ?? {};
      const charts = join(file, "../charts");
      const subcharts = (existsSync(charts) ? readdirSync(charts) : []).filter((one) =>
        existsSync(join(charts, one, "values.yaml")),
      );
      // Helm hands a subchart the values under its alias, if it has one.
      const { dependencies = [] } = read(join(file, "../Chart.yaml"));
      const keyOf = (subchart) => dependencies.find((one) => one.name === subchart)?.alias ?? subchart;
      defaults = mergeValues(
        Object.fromEntries(subcharts.map((one) => [keyOf(one), read(join(charts, one, "values.yaml"))])),
        read(file),
      );
    });

    test("draws no warning", () => {
      expect([...unknownChartValues(namesOf(name), defaults)]).toEqual([]);
    });

    for (const [, options] of VARIANTS.filter(([variant]) => variant === name)) {
      test(`has every key that is derived from ${JSON.stringify(options)}`, () => {
        // The chart's file shows some keys only in a comment.
        const isComment = (key) => new RegExp(`# *${key.split(".").at(-1)}:`).test(readFileSync(file, "utf8"));
        expect(strangers(everything(name, options), defaults).filter((key) => !isComment(key))).toEqual([]);
      });
    }

    for (const { name: image, at, registryAt } of catalogue[name]?.images ?? []) {
      test(`has the image ${image} at ${at}`, () => {
        const [repository, short] = [at, at.replace(/repository$/, "name")].map((key) =>
          valueAt(defaults, stepsTo(key)),
        );
        // Two charts leave the repository empty, and make it of other values.
        const tagged = defaults.global?.images?.envoyGateway.image;
        const whole =
          repository || tagged?.split(":")[0] || [defaults.imageRegistry, defaults.imageNamespace, short].join("/");
        expect(registryAt ? image.replace(/^[^/]+\//, "") : image).toBe(whole);
      });
    }
  });
}

describe("a misspelt chart value", () => {
  const found = (chart, values, version?) =>
    [...unknownChartValues(namesOf(chart), values, version)].map(({ path, fix }) => [path.join("."), fix]);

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
