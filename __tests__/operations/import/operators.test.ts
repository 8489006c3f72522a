import { dirname } from "node:path";
import { parse, stringify } from "yaml";
import { keelson } from "../../support/cli";
import { errorsOf, importOf, write } from "./support";

const ROLE = "arn:aws:iam::111122223333:role/balancer";
const EKS_CHARTS = "https://aws.github.io/eks-charts";
const WEB = { chart: "web", repository: "https://charts.example.com", version: "1.2.3", namespace: "apps" };

function flux(chart, url, spec = {}) {
  const sourceRef = { kind: "HelmRepository", name: chart };
  return [
    { apiVersion: "source.toolkit.fluxcd.io/v1", kind: "HelmRepository", metadata: { name: chart }, spec: { url } },
    {
      apiVersion: "helm.toolkit.fluxcd.io/v2",
      kind: "HelmRelease",
      metadata: { name: chart, namespace: "apps" },
      spec: { interval: "1h", chart: { spec: { chart, version: "1.2.3", sourceRef } }, ...spec },
    },
  ];
}

function applicationSet(generators, source) {
  const spec = { source, destination: { name: "{{name}}", namespace: "apps" } };
  const template = { metadata: { name: "{{name}}" }, spec };
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "ApplicationSet",
    metadata: { name: "all" },
    spec: { generators, template },
  };
}

/** The blocks of files that lose nothing and pass check. */
async function blocksOf(content) {
  const { status, stdout, stderr } = await importOf(content, "--strict");
  expect(status === 0 ? errorsOf(stdout) : stderr).toEqual([]);
  return parse(stdout);
}

test("a catalogue's chart becomes an add-on that keeps its role, without the old cluster's name", async () => {
  const name = "aws-load-balancer-controller";
  const values = {
    clusterName: "${CLUSTER}",
    replicaCount: 3,
    serviceAccount: { name: "balancer", annotations: { "eks.amazonaws.com/role-arn": ROLE } },
  };
  const chart = { spec: { chart: name, version: "3.5.0", sourceRef: { kind: "HelmRepository", name } } };
  expect(await blocksOf(flux(name, `${EKS_CHARTS}/`, { chart, values, releaseName: "lb" }))).toEqual({
    addons: {
      [name]: {
        releaseName: "lb",
        version: "3.5.0",
        namespace: "apps",
        values: { replicaCount: 3 },
        serviceAccount: { name: "balancer" },
        roleArn: ROLE,
        identity: "irsa",
      },
    },
  });
});

test("another maker's chart of the same name stays a release", async () => {
  const { addons, releases } = await blocksOf(flux("metrics-server", WEB.repository));
  expect([addons, releases]).toEqual([undefined, { "metrics-server": { ...WEB, chart: "metrics-server" } }]);
});

test("a chart's own templates stay, and a tag keeps its zero", async () => {
  const text = stringify(flux("web", WEB.repository, { values: { alert: "{{ $labels.pod }}", tag: "TAG" } }));
  const { releases } = await blocksOf(text.replace("TAG", "1.30"));
  expect(releases.web.values).toEqual({ alert: "{{ $labels.pod }}", tag: "1.30" });
});

test.each([
  ["${DOMAIN} has no value", { values: { host: "${DOMAIN}" } }],
  ["do not say where the chart", { chart: { spec: { chart: "a", sourceRef: { kind: "HelmRepository", name: "b" } } } }],
  [
    "Its chart is the folder",
    { chart: { spec: { chart: "charts/a", sourceRef: { kind: "GitRepository", name: "b" } } } },
  ],
])("a release that cannot be read is named, and stops no other: %s", async (reason, spec) => {
  const { status, stdout, stderr } = await importOf(
    [...flux("web", WEB.repository), ...flux("a", EKS_CHARTS, spec)],
    "--strict",
  );
  expect([status, parse(stdout)]).toEqual([1, { releases: { web: WEB } }]);
  expect(stderr).toContain(reason);
  expect(stderr).toContain('The release "a" is left out.');
});

test("a setting that changes what is installed counts as lost", async () => {
  const { status, stderr } = await importOf(flux("web", WEB.repository, { install: { crds: "Skip" } }), "--strict");
  expect([status, stderr]).toEqual([1, expect.stringContaining('"install" cannot be carried over')]);
});

test("a Helmfile's registry gets its scheme, and each release its own values", async () => {
  const release = (name) => ({
    name,
    chart: "r/team/web",
    version: "1.2.3",
    namespace: "apps",
    values: [{ [name]: 1 }],
  });
  const file = {
    repositories: [{ name: "r", url: "registry.example.com", oci: true }],
    releases: [release("a"), release("b")],
  };
  const repository = "oci://registry.example.com/team";
  expect((await blocksOf(file)).releases).toEqual({
    a: { ...WEB, repository, values: { a: 1 } },
    b: { ...WEB, repository, values: { b: 1 } },
  });
});

test("Terraform's helm_release comes in, with its order and its lists", async () => {
  const block = (label, name, more = "") => {
    const lines = Object.entries({ name, ...WEB }).map(([key, value]) => `${key} = "${value}"`);
    return `resource "helm_release" "${label}" {\n${lines.join("\n")}\n${more}\n}\n`;
  };
  const more = 'depends_on = [helm_release.a]\nset = [{ name = "hosts", value = "{a,b}" }]';
  const { stdout } = await keelson("import", write("web.tf", block("a", "db") + block("b", "web", more)));
  expect(parse(stdout).releases).toEqual({
    db: WEB,
    web: { ...WEB, values: { hosts: ["a", "b"] }, dependsOn: ["db"] },
  });
}, 60_000);

test("a HelmRelease takes the ConfigMap of its own namespace", async () => {
  const configMap = (namespace) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "values", namespace },
    data: { "values.yaml": `from: ${namespace}` },
  });
  const release = flux("web", WEB.repository, { valuesFrom: [{ kind: "ConfigMap", name: "values" }] });
  const { stdout } = await importOf([configMap("other"), configMap("apps"), ...release]);
  expect(parse(stdout).releases.web.values).toEqual({ from: "apps" });
});

test("what a release waits for in Flux or a Helmfile becomes dependsOn", async () => {
  const { releases } = await blocksOf([
    ...flux("web", WEB.repository, { dependsOn: [{ name: "db" }] }),
    ...flux("db", WEB.repository, { releaseName: "store" }),
    { releases: [{ name: "api", chart: "oci://example.com/api", version: "1.2.3", needs: ["apps/web"] }] },
  ]);
  expect([releases.web.dependsOn, releases.api.dependsOn]).toEqual([["store"], ["web"]]);
});

test("a Helmfile's namespace wins, and its hooks and a repository's login are named", async () => {
  const { status, stdout, stderr } = await importOf(
    {
      namespace: "apps",
      hooks: [{ command: "true" }],
      repositories: [{ name: "r", url: WEB.repository, username: "me" }],
      releases: [{ name: "web", chart: "r/web", version: "1.2.3", namespace: "own" }],
    },
    "--strict",
  );
  expect([status, parse(stdout)]).toEqual([1, { releases: { web: WEB } }]);
  expect(stderr).toMatch(/"hooks" is not read[^]*"username" cannot be carried over/);
});

test.each([
  [{ value: "{a,b\\,c,1}" }, ["a", "b,c", 1]],
  [{ value: "{1,2}", forceString: true }, ["1", "2"]],
  [{ value: "a\\,b" }, "a,b"],
  [{ value: "True" }, true],
])("Argo CD's parameter %j is read as Helm reads it", async (parameter, expected) => {
  const helm = { releaseName: "web", parameters: [{ name: "key", ...parameter }] };
  const source = { repoURL: WEB.repository, chart: "web", targetRevision: "1.2.3", helm };
  const { releases } = await blocksOf(applicationSet([{ clusters: {} }], source));
  expect(releases.web.values).toEqual({ key: expected });
});

test("a cluster's folder leads to what Flux applies from the same checkout, past changes that are named", async () => {
  const sourceRef = { kind: "GitRepository", name: "flux-system" };
  const spec = { sourceRef, path: "./apps/prod", targetNamespace: "shop" };
  write("repo/.git/HEAD", "");
  write("repo/apps/prod/kustomization.yaml", {
    namespace: "inner",
    bases: ["../base"],
    labels: [{ pairs: { a: "b" } }],
  });
  write("repo/apps/base/web.yaml", flux("web", WEB.repository));
  const sync = { apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", spec };
  const { status, stdout, stderr } = await keelson("import", dirname(write("repo/prod/apps.yaml", sync)), "--strict");
  expect([status, parse(stdout)]).toEqual([1, { releases: { web: { ...WEB, namespace: "shop" } } }]);
  expect(stderr).toContain('changes its objects with "labels"');
});

test("a Flux path does not lead to a folder above that has the same name", async () => {
  const sync = { apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", spec: { path: "./infra" } };
  write("infra/other/db.yaml", flux("db", WEB.repository));
  const { stdout } = await keelson(
    "import",
    dirname(write("infra/own/a.yaml", [sync, ...flux("web", WEB.repository)])),
  );
  expect(parse(stdout)).toEqual({ releases: { web: WEB } });
});

describe("an ApplicationSet", () => {
  const source = { repoURL: WEB.repository, chart: "{{ .chart }}", targetRevision: "1.2.3" };

  test("gives a release for each element that installs something else", async () => {
    const elements = [
      { name: "a", chart: "web" },
      { name: "b", chart: "api" },
      { name: "c", chart: "web" },
    ];
    const { releases } = await blocksOf(
      applicationSet([{ matrix: { generators: [{ clusters: {} }, { list: { elements } }] } }], source),
    );
    expect(releases).toEqual({ a: WEB, b: { ...WEB, chart: "api" } });
  });

  test("finds Karpenter through a generator's values", async () => {
    const karpenter = { repoURL: "public.ecr.aws/karpenter", chart: "{{values.chart}}", targetRevision: "1.9.0" };
    const { block } = await importOf(applicationSet([{ clusters: { values: { chart: "karpenter" } } }], karpenter));
    expect(block).toEqual({ version: "1.9.0", namespace: "apps" });
  });

  test("names a parameter that only Argo CD knows", async () => {
    const { status, stderr } = await importOf(applicationSet([{ clusters: {} }], source));
    expect([status, stderr]).toEqual([1, expect.stringContaining("Its chart is {{ .chart }}, which has no value.")]);
  });
});

test("a release of metrics-server takes the place of the one that eksctl installs", async () => {
  const metadata = { name: "shop", region: "eu-west-1", version: "1.36" };
  const cluster = {
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata,
    managedNodeGroups: [{ name: "a" }],
  };
  const { stdout } = await importOf([
    cluster,
    ...flux("metrics-server", "https://kubernetes-sigs.github.io/metrics-server"),
  ]);
  const { addons, eksAddons } = parse(stdout).clusters.shop;
  expect([Object.keys(addons), eksAddons]).toEqual([["metrics-server"], undefined]);
});
