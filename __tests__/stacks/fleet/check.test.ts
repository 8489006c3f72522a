import { loadFleet } from "../../../stacks/fleet/check";
import { fleetOf, problemsOf, rulesFiredBy } from "../../support/check";

const chart = { chart: "oci://example.com/web", version: "1.0.0" };

function specOf(cluster, profiles) {
  const { fleet, problems } = loadFleet(fleetOf(cluster, { profiles }));
  expect(problems).toEqual([]);
  return fleet!.clusters[0]!.spec;
}

describe("profiles", () => {
  const base = {
    kind: "kubernetes",
    releases: { web: { ...chart, namespace: "web", values: { a: { b: 1, c: [1, 2] } } }, db: chart },
  };

  test("maps merge, lists replace, and defaults come after", () => {
    const { releases } = specOf({ extends: "base", releases: { web: { values: { a: { c: [3] } } } } }, { base });
    expect(releases.web).toMatchObject({ namespace: "web", timeout: "10m" });
    expect(releases.web.values).toEqual({ a: { b: 1, c: [3] } });
  });

  test("null removes an inherited key, which then takes its default", () => {
    const { releases } = specOf(
      { extends: "base", releases: { db: null, web: { namespace: null, values: null } } },
      { base },
    );
    expect(Object.keys(releases)).toEqual(["web"]);
    expect([releases.web.namespace, releases.web.values]).toEqual(["default", {}]);
  });

  test("inside chart values a null reaches Helm, inherited or not", () => {
    const { releases } = specOf(
      { extends: "base", releases: { web: { values: { a: { b: null }, d: null } } } },
      { base },
    );
    expect(releases.web.values).toEqual({ a: { b: null, c: [1, 2] }, d: null });
  });

  test("a release that is named values is no chart's values", () => {
    const profiles = { base: { kind: "kubernetes", releases: { values: { ...chart, namespace: "a" } } } };
    expect(
      specOf({ extends: "base", releases: { values: { namespace: null } } }, profiles).releases.values.namespace,
    ).toBe("default");
  });

  test("a bare key with nothing to remove is refused", () => {
    expect(
      problemsOf("version: 1\nclusters:\n  a:\n    kind: kubernetes\n    addons:\n      argo-cd:\n"),
    ).toMatchObject([{ rule: "schema/empty-key", line: 6, fix: expect.stringContaining("{}") }]);
  });

  test("later profiles win, and one that is reached twice does not undo what lies between", () => {
    const profiles = {
      root: { kind: "kubernetes", context: "root", kubeconfig: "/root" },
      a: { extends: "root", context: "a", kubeconfig: "/a" },
      b: { extends: "root", kubeconfig: "/b" },
    };
    expect(specOf({ extends: ["a", "b"] }, profiles)).toMatchObject({ context: "a", kubeconfig: "/b" });
  });

  test.each([
    ["profile/unknown", { bse: {} }, /Did you mean "bse"/],
    ["profile/cycle", { base: { extends: "b" }, b: { extends: "base" } }, /base → b → base/],
    ["profile/unknown", { base: { extends: "constructor" } }, /no profile "constructor"/],
  ])("%s is refused", (rule, profiles, text) => {
    const problems = problemsOf(fleetOf({ extends: "base" }, { profiles }));
    expect(new Set(problems.map((problem) => problem.rule))).toEqual(new Set([rule]));
    expect(JSON.stringify(problems).replaceAll('\\"', '"')).toMatch(text);
  });

  test("a chain of thousands is refused, not followed", () => {
    const profiles = Object.fromEntries(
      Array.from({ length: 20_000 }, (_, index) => [`p${index}`, { extends: `p${index + 1}` }]),
    );
    expect(rulesFiredBy({ extends: "p0" }, { profiles })).toContain("file/too-large");
  });
});

test("all problems come at once, schema and rules alike, each on the line that holds the value", () => {
  const problems = problemsOf(`version: 1
backnd: {}
profiles:
  base:
    kind: kubernetes
    releases:
      web:
        chart: oci://example.com/web
        version: "1"
        timeout: soon
clusters:
  a:
    extends: base
    releases:
      web: { namespace: web }
      db: { chart: oci://example.com/db }
  b: { kind: aks }
`);
  expect(problems.map(({ file, line, rule, path }) => `${file}:${line} ${rule} ${path}`)).toEqual([
    "fleet.yaml:2 schema/unknown-key backnd",
    "fleet.yaml:10 schema/invalid-value clusters.a.releases.web.timeout",
    "fleet.yaml:16 helm/unpinned-chart clusters.a.releases.db.version",
    "fleet.yaml:17 schema/invalid-value clusters.b.kind",
  ]);
  expect(problems[0].fix).toBe('Did you mean "backend"?');
});

describe("waivers", () => {
  const unpinned = { chart: chart.chart };
  const fired = (path) =>
    problemsOf(
      fleetOf({
        kind: "kubernetes",
        releases: { a: unpinned, ab: unpinned },
        waivers: [{ rule: "helm/unpinned-chart", path, reason: "Nightly." }],
      }),
    );

  test("one covers its path and what is inside, and nothing beside it", () => {
    expect(fired("releases.a").map(({ path }) => path)).toEqual(["clusters.shop.releases.ab.version"]);
  });

  test("one that matches nothing warns, and names the path that would", () => {
    expect(fired("releases.c").at(-1)).toMatchObject({
      rule: "waiver/unused",
      severity: "warning",
      fix: "Its path is releases.a.version.",
    });
  });

  test("a reason is required, and a schema's problem cannot be waived", () => {
    expect(rulesFiredBy({ kind: "kubernetes", waivers: [{ rule: "a/b", path: "a" }] })).toEqual(["schema/missing-key"]);
    expect(
      rulesFiredBy({ kind: "kubernetes", a: 1, waivers: [{ rule: "schema/unknown-key", path: "a", reason: "No." }] }),
    ).toEqual(["schema/unknown-key"]);
  });
});

test.each([
  ["file/newer-format", { version: 2, future: {} }, { version: 1 }],
  ["fleet/names-differ-by-case", { clusters: { a: { kind: "kubernetes" }, A: { kind: "kubernetes" } } }, {}],
  ["fleet/provider-too-old", { providerVersions: { helm: "~> 2.17" } }, { providerVersions: { helm: "~> 3.0" } }],
  [
    "variable/invalid-default",
    { variables: { a: { sensitive: true, default: "x" } } },
    { variables: { a: { default: "x" } } },
  ],
  [
    "variable/invalid-default",
    { variables: { a: { default: 1 } } },
    { variables: { a: { type: "number", default: 1 } } },
  ],
  [
    "variable/invalid-reference",
    fleetOf({ kind: "kubernetes", context: { $variable: "a" } }),
    fleetOf({ kind: "kubernetes", context: { $variable: "a" } }, { variables: { a: {} } }),
  ],
  [
    "schema/invalid-value",
    { backend: { gcs: { bucket: "a" }, cloud: { organization: "a" } } },
    { backend: { gcs: { bucket: "a" } } },
  ],
  [
    "schema/invalid-value",
    fleetOf({ kind: "kubernetes" }, { name: "../a" }),
    fleetOf({ kind: "kubernetes" }, { name: "A_1" }),
  ],
])("%s fires, and not on the nearest valid case", (rule, wrong, right) => {
  const rulesOf = (fleet) => problemsOf({ version: 1, clusters: {}, ...fleet }).map((problem) => problem.rule);
  expect(rulesOf(wrong)).toEqual([rule]);
  expect(rulesOf(right)).toEqual([]);
});

test("a variable in the wrong place is named as one, not by its placeholder", () => {
  const release = { ...chart, wait: { $variable: "flag" }, namespace: { $variable: "size" } };
  const variables = { flag: { type: "bool" }, size: { type: "number" } };
  expect(
    problemsOf(fleetOf({ kind: "kubernetes", releases: { web: release } }, { variables })).map(
      ({ message }) => message,
    ),
  ).toEqual([
    "A variable or token of another type stands where text belongs.",
    "This must be known at synth, so it cannot be a variable or a token.",
  ]);
});

test.each([
  {
    kind: "gke",
    project: "example-project",
    location: "europe-west4",
    network: { cidr: "10.40.0.0/20" },
    autoProvisioning: { limits: { cpu: 100 }, disk: { type: "pd-balanced" } },
  },
  { kind: "kubernetes", clusterApi: { templates: { standard: { region: "eu-west-1" } } } },
])("no rule speaks of a value that is missing, in a $kind cluster", (cluster) => {
  const problems = problemsOf(fleetOf(cluster));
  expect(problems.map(({ rule }) => rule)).toContain("schema/missing-key");
  expect(problems.filter(({ message, fix }) => /undefined|NaN|TfToken/.test(message + fix))).toEqual([]);
});
