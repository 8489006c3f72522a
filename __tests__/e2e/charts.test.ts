// `pull`, and `check` with charts at hand, with the real Helm on small charts of our own.
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { HelmRenderer } from "../../constructs/kubernetes/helm/renderer";
import { BUILT_IN_KINDS } from "../../constructs/kubernetes/objects/kinds";
import { INERT } from "../../constructs/kubernetes/installable";
import { eksCluster } from "../support/eks";
import { gkeCluster } from "../support/gke";
import { deployment, plainObject, POD_LEVELS, widget, WIDGET_CRD, WIDGET_SPECS, workload } from "../support/objects";
import {
  demandLogin,
  install,
  internet,
  keelson,
  makeChart,
  offlineEnv,
  program,
  run,
  serveChart,
  startKubernetes,
  tempFolder,
  waitFor,
} from "./rig";

const PASSWORD = "s3cret-Pa55word";
const WEB = `apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      priorityClassName: {{ .Values.priority | default "" | quote }}
      containers: [{ name: web, image: {{ .Values.image | default "registry.example.com/web:1" | quote }} }]
---
apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
data: { password: {{ .Values.password | default "" | b64enc | quote }} }
{{- if .Values.budget }}
---
apiVersion: {{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}policy/v1{{ else }}policy/v1beta1{{ end }}
kind: PodDisruptionBudget
metadata: { name: {{ .Release.Name }} }
spec: { minAvailable: 1, selector: { matchLabels: { app: web } } }
{{- end }}`;
const SCHEMA = {
  type: "object",
  additionalProperties: false,
  properties: {
    ...{ replicas: { type: "integer" }, priority: { type: "string" }, budget: { type: "boolean" } },
    ...{ password: { type: "string", pattern: "^s3cret" }, image: { type: "string" } },
  },
};

function chartWith(name, templates, files = {}) {
  const folder = makeChart(name, "1.0.0", templates);
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(join(folder, file, ".."), { recursive: true });
    writeFileSync(join(folder, file), String(text));
  }
  return folder;
}

/** A project with its own cache, and a `helm` that counts its runs. */
async function project(charts = {}) {
  const folder = tempFolder("charts");
  for (const [name, from] of Object.entries(charts)) cpSync(String(from), join(folder, name), { recursive: true });
  mkdirSync(join(folder, "bin"));
  writeFileSync(
    join(folder, "bin/helm"),
    `#!/bin/sh\necho "$1" >> ${folder}/runs\necho "$@" >> ${folder}/arguments\nexec ${program("helm")} "$@"\n`,
  );
  chmodSync(join(folder, "bin/helm"), 0o755);
  const env = { PATH: `${folder}/bin:${(await offlineEnv()).PATH}`, XDG_CACHE_HOME: join(folder, "cache") };
  const write = (clusters, top = {}) =>
    writeFileSync(
      join(folder, "fleet.yaml"),
      stringify({ version: 1, ...top, clusters }, { aliasDuplicateObjects: false }),
    );
  const command = (args, more = {}) => keelson(args, { cwd: folder, env: { ...env, ...more }, allowFailure: true });
  return {
    folder,
    write,
    command,
    runs: () => (existsSync(join(folder, "runs")) ? readFileSync(join(folder, "runs"), "utf8").trim().split("\n") : []),
    async check(contents, top = {}) {
      write({ shop: eksCluster(contents) }, top);
      const { problems, unrendered } = JSON.parse((await command(["check", "--format", "json"])).stdout);
      const lines = readFileSync(join(folder, "fleet.yaml"), "utf8").split("\n");
      return { unrendered, problems, found: problems.map(({ rule, line }) => `${rule} ${lines[line - 1].trim()}`) };
    },
  };
}

let web;
beforeAll(async () => {
  await install("helm");
  web = chartWith("web", { "web.yaml": WEB }, { "values.schema.json": JSON.stringify(SCHEMA) });
  await serveChart(web);
});

describe("pull", () => {
  const releases = {
    oci: { chart: "oci://registry.example.com/charts/web", version: "1.0.0", values: { priority: "high" } },
    https: { repository: "https://charts.example.com", chart: "web", version: "1.0.0" },
  };

  test("it takes mirrors and logins, and check then looks into the charts, offline", async () => {
    const { folder, write, command } = await project();
    for (const host of ["mirror.example.com", "charts.example.com"]) await demandLogin(host, "deploy", PASSWORD);
    const login = { username: "deploy", password: { $variable: "password" } };
    write(
      { shop: eksCluster({ releases, registries: { "mirror.example.com": login, "charts.example.com": login } }) },
      {
        variables: { password: { sensitive: true } },
        mirrors: { charts: { "oci://registry.example.com": "oci://mirror.example.com" } },
      },
    );
    const blind = await command(["check", "--strict"]);
    expect(blind).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/Not looked into: oci, https\. Run "keelson pull"/),
    });

    const refused = await command(["pull"], { TF_VAR_password: "wrong-password" });
    expect(refused.status).toBe(1);
    expect(refused.output).toMatch(/fleet\.yaml:\d+ {2}error {2}pull\/failed\n {2}clusters\.shop\.releases\.oci/);
    expect(refused.output).not.toContain("wrong-password");
    expect(readdirSync(join(folder, ".keelson/charts"))).toEqual([]);

    const pulled = await command(["pull"], { TF_VAR_password: PASSWORD });
    expect(pulled).toMatchObject({ status: 0, stdout: expect.stringContaining("has 2 of 2 charts") });
    expect(pulled.stderr).toMatch(/\[\d\/2\] pulled +oci:\/\/mirror\.example\.com\/charts\/web 1\.0\.0/);
    // One name from two repositories gives two folders.
    expect(readdirSync(join(folder, ".keelson/charts")).filter((name) => !name.endsWith(".source"))).toHaveLength(2);

    const { requested } = await internet();
    const before = requested.length;
    expect((await command(["pull"])).stderr).toMatch(/\[2\/2\] present/);
    const checked = await command(["check"]);
    expect(checked.stdout).toContain("manifests/missing-for-pod\n  clusters.shop.releases.oci.values.priority");
    expect(checked.stderr).not.toContain("Not looked into");
    expect(requested).toHaveLength(before);

    const withoutHelm = await command(["check"], { PATH: join(folder, "nothing") });
    expect(withoutHelm).toMatchObject({ status: 0, stderr: expect.stringContaining("Put helm on the PATH") });
    expect((await command(["synth"])).status).toBe(0);
  });

  test("an archive's URL gets its login, which is on no command line", async () => {
    const { folder, write, command } = await project();
    await demandLogin("archives.example.com", "deploy", PASSWORD);
    const chart = "https://archives.example.com/web-1.0.0.tgz";
    const registries = { "archives.example.com": { username: "deploy", password: { $variable: "password" } } };
    write(
      { shop: eksCluster({ releases: { web: { chart } }, registries }) },
      { variables: { password: { sensitive: true } } },
    );
    expect((await command(["pull"], { TF_VAR_password: "wrong-password" })).output).toContain("401");
    expect((await command(["pull"], { TF_VAR_password: PASSWORD })).stdout).toContain("has 1 of 1");
    const passed = readFileSync(join(folder, "arguments"), "utf8");
    expect([passed.includes(chart), passed.includes(PASSWORD)]).toEqual([true, false]);
  });

  test("--base also takes the charts of the fleet at that commit", async () => {
    const { folder, write, command } = await project();
    await serveChart(makeChart("web", "1.1.0", { "web.yaml": WEB }));
    const at = (version) => write({ shop: eksCluster({ releases: { web: { chart: releases.oci.chart, version } } }) });
    const git = (...args) =>
      run("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: folder });
    at("1.0.0");
    for (const args of [["init"], ["add", "fleet.yaml"], ["commit", "-m", "First"]]) await git(...args);
    at("1.1.0");
    await command(["pull", "--base", "HEAD"], { KEELSON_CHARTS: join(folder, "elsewhere") });
    expect(readdirSync(join(folder, "elsewhere")).filter((name) => !name.endsWith(".source"))).toEqual([
      "web-1.0.0",
      "web-1.1.0",
    ]);
  });
});

describe("check", () => {
  const release = (values, chart = "./web") => ({ releases: { web: { chart, values } } });

  test("the chart's schema is reported at the user's lines, without the secret that it refuses", async () => {
    const { check } = await project({ web });
    const { found, problems } = await check(release({ replicas: "two", replica: 2, password: "hunter2-hunter2" }));
    expect(found.sort()).toEqual(
      ["password: hunter2-hunter2", "replica: 2", "replicas: two"].map((line) => `helm/cannot-render ${line}`),
    );
    expect(JSON.stringify(problems)).not.toContain("hunter2");
  });

  test("a template's own error is reported, and its objects go through the rules", async () => {
    const strict = chartWith("strict", { "a.yaml": `{{ required "auth.user is required" .Values.auth.user }}` });
    const { check } = await project({ web, strict });
    const { problems, found } = await check(release({ auth: { realm: "shop" } }, "./strict"));
    expect(found).toEqual(["helm/cannot-render auth:"]);
    expect(problems[0].message).toContain("auth.user is required");
    expect((await check(release({ budget: true }))).problems.map(({ rule }) => rule)).toEqual([
      "manifests/budget-blocks-drain",
    ]);
    expect((await check(release({ budget: true, replicas: 2 }))).found).toEqual([]);
  });

  test("a value that only Terraform knows makes a verdict unknown, and no other", async () => {
    const { check } = await project({ web });
    const variables = { size: { type: "number" }, flag: { type: "bool" }, text: {}, secret: { sensitive: true } };
    const [count, on, text, secret] = Object.keys(variables).map(($variable) => ({ $variable }));
    expect(await check(release({ budget: true, replicas: count, priority: text }), { variables })).toMatchObject({
      found: [],
      unrendered: [],
    });
    expect(await check(release({ budget: on }), { variables })).toMatchObject({
      found: [],
      unrendered: [{ cluster: "shop", key: "web", reason: "unknown-values" }],
    });
    const { found } = await check(release({ password: secret, image: text, priority: "high" }), { variables });
    expect(found).toEqual(["manifests/missing-for-pod priority: high"]);
  });

  test("a variable's mark is no size, no switch and no number of objects", async () => {
    const pod = deployment({ container: { resources: { requests: { memory: "{{ .Values.memory }}Gi" } } } });
    const sized = chartWith("sized", {
      "pod.yaml": JSON.stringify(pod),
      "all.yaml":
        "{ apiVersion: v1, kind: ConfigMap, metadata: { name: all }, data: { all: {{ toJson .Values | quote }} } }",
      "old.yaml": `{{ if .Values.enabled }}${JSON.stringify(plainObject("batch/v1beta1", "CronJob", "old"))}{{ end }}`,
      "each.yaml":
        "{{ range until (int .Values.replicas) }}\n---\n{ apiVersion: v1, kind: Service, metadata: { name: s{{ . }} } }\n{{ end }}",
    });
    const { check } = await project({ sized });
    const top = { variables: { size: { type: "number" }, flag: { type: "bool" } } };
    const withValues = (values) => check(release({ memory: 1, ...values }, "./sized"), top);
    expect((await withValues({ memory: 9000 })).problems).toMatchObject([{ rule: "manifests/unschedulable" }]);
    expect(await withValues({ memory: { $variable: "size" } })).toMatchObject({ found: [], unrendered: [] });
    for (const values of [{ enabled: { $variable: "flag" } }, { replicas: { $variable: "size" } }])
      expect(await withValues(values)).toMatchObject({ found: [], unrendered: [{ reason: "unknown-values" }] });
  });

  test("what a transform, the cluster or a broken Helm decides is no error of the chart's", async () => {
    const strict = chartWith("strict", { "a.yaml": `# {{ required "user is required" .Values.user }}` });
    const asking = chartWith("asking", {
      "_helpers.tpl": `{{ define "found" }}{{ if not (lookup "v1" "Secret" "a" "b") }}{{ fail "No Secret" }}{{ end }}{{ end }}`,
      "a.yaml": `# {{ include "found" . }}`,
    });
    const { check, folder } = await project({ strict, asking });
    await run(program("helm"), ["package", "asking"], { cwd: folder });
    const transform = { release: { set: [{ name: "user", value: "a" }] } };
    for (const web of [{ chart: "./strict", transform }, { chart: "./asking" }, { chart: "./asking-1.0.0.tgz" }])
      expect(await check({ releases: { web } })).toMatchObject({
        found: [],
        unrendered: [{ reason: "unknown-values" }],
      });

    writeFileSync(join(folder, "bin/helm"), "#!/bin/sh\necho 'No version is set for command helm' >&2\nexit 126\n");
    expect(await check(release({}, "./strict"))).toMatchObject({ found: [], unrendered: [{ reason: "no-helm" }] });
  });

  test("an object that a chart makes only where it is missing has no second owner", async () => {
    const shared = stringify(plainObject("v1", "ConfigMap", "shared"));
    const polite = chartWith("polite", {
      "a.yaml": `{{ if not (lookup "v1" "ConfigMap" "default" "shared") }}\n${shared}{{ end }}`,
    });
    const { check } = await project({ polite, rude: chartWith("rude", { "a.yaml": shared }) });
    const twice = async (chart) =>
      (await check({ releases: { a: { chart }, b: { chart, dependsOn: ["a"] } } })).problems;
    expect(await twice("./polite")).toEqual([]);
    expect(await twice("./rude")).toMatchObject([{ rule: "manifests/two-owners" }]);
  });

  test("a chart's own objects come too late for its pre-install hook, and for Helm's record", async () => {
    const job = workload("Job", "migrate", { pod: { serviceAccountName: "web" } });
    const hooked = (object, value) =>
      stringify({
        ...object,
        metadata: { ...object.metadata, annotations: { "helm.sh/hook": `{{ .Values.${value} }}` } },
      });
    const late = chartWith("late", {
      "job.yaml": hooked(job, "job"),
      "account.yaml": hooked(plainObject("v1", "ServiceAccount", "web"), "account"),
      "namespace.yaml": stringify(plainObject("v1", "Namespace", "own")),
    });
    const { check } = await project({ late });
    const rulesOf = async (values, more = {}) =>
      (await check({ releases: { web: { chart: "./late", values, ...more } } })).problems.map(({ rule }) => rule);
    const early = { job: "pre-install", account: "pre-install" };
    expect(await rulesOf(early)).toEqual([]);
    expect(await rulesOf({ ...early, account: "post-install" })).toEqual(["manifests/missing-for-pod"]);
    expect(await rulesOf(early, { namespace: "own", createNamespace: false })).toEqual(["manifests/missing-namespace"]);
  });

  test("a chart is told the cloud's own version, and may leave out a CRD that GKE has", async () => {
    const old = JSON.stringify(plainObject("policy/v1beta1", "PodDisruptionBudget", "old"));
    const strict = chartWith("strict", {
      "a.yaml": `{{ if not (semverCompare .Values.needs .Capabilities.KubeVersion.Version) }}${old}{{ end }}`,
    });
    const crd = { ...WIDGET_CRD, spec: { ...WIDGET_CRD.spec, group: "snapshot.storage.k8s.io" } };
    const polite = chartWith("polite", {
      "a.yaml": `{{ if not (.Capabilities.APIVersions.Has "snapshot.storage.k8s.io/v1") }}${JSON.stringify(crd)}{{ end }}`,
    });
    const { check, write, command } = await project({
      strict,
      polite,
      rude: chartWith("rude", { "a.yaml": JSON.stringify(crd) }),
    });
    expect((await check(release({ needs: ">=1.21.0" }, "./strict"))).problems).toMatchObject([
      { rule: "manifests/removed-api" },
    ]);
    expect((await check(release({ needs: ">=1.21.0-0" }, "./strict"))).found).toEqual([]);
    for (const chart of ["./polite", "./rude"]) {
      write({ shop: gkeCluster(release({}, chart)) });
      expect((await command(["check"])).stdout.includes("gke/owned-crd")).toBe(chart === "./rude");
    }
  });

  test("clusters that share a chart render it once, later runs not at all, and no Secret is kept in clear", async () => {
    const { folder, write, command, runs } = await project({ web });
    const cluster = eksCluster(release({ password: PASSWORD }));
    write({ a: cluster, b: cluster, c: cluster });
    for (let round = 0; round < 2; round++) expect((await command(["check"])).status).toBe(0);
    expect(runs()).toEqual(["template"]);
    const cache = join(folder, "cache/keelson/rendered");
    const kept = readdirSync(cache)
      .map((name) => readFileSync(join(cache, name), "utf8"))
      .join();
    expect(kept).toContain('"kind":"Secret"');
    for (const form of [PASSWORD, btoa(PASSWORD)]) expect(kept).not.toContain(form);

    writeFileSync(join(folder, "web/templates/more.yaml"), stringify(plainObject("batch/v1beta1", "CronJob", "old")));
    expect((await command(["check"])).stdout).toContain("manifests/removed-api");
  });

  test("a chart sees the CRDs that come before it, and its own are held against manifests", async () => {
    const operator = chartWith(
      "operator",
      {},
      {
        "crds/widget.yaml": stringify(WIDGET_CRD).replace(
          /description:\n( +\w+: .*\n){3}/,
          'description: { type: string, pattern: "^[a-z]+$$" }\n',
        ),
      },
    );
    const guard = `{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail "Install the operator first" }}{{ end }}\n`;
    const user = chartWith("user", { "widget.yaml": guard + stringify(widget({ size: 1 })) });
    const blind = chartWith("blind", { "widget.yaml": stringify(widget({ size: 1 })) });
    const { check } = await project({ operator, user, blind });
    const both = (chart, dependsOn = []) => ({
      releases: { operator: { chart: "./operator" }, user: { chart, dependsOn } },
    });
    expect((await check(both("./user", ["operator"]))).found).toEqual([]);
    expect((await check(both("./user"))).problems[0].message).toContain("Install the operator first");
    expect((await check(both("./blind"))).problems).toMatchObject([
      { rule: "manifests/kind-not-served", fix: 'Add "operator" to "dependsOn".' },
    ]);
    const manifests = { app: { objects: [widget({ size: 1, description: "ABC" })] } };
    expect((await check({ releases: { operator: { chart: "./operator" } }, manifests })).found).toEqual([
      "manifests/invalid-custom-resource description: ABC",
    ]);
    const sound = { app: { objects: [widget({ size: 1, description: "abc" })] } };
    expect((await check({ releases: { operator: { chart: "./operator" } }, manifests: sound })).found).toEqual([]);
  });

  test("a schema's remote reference is not fetched", async () => {
    const { requested } = await internet();
    const schema = JSON.stringify({ properties: { image: { $ref: "https://schemas.example.com/image.json" } } });
    const { check } = await project({ web: chartWith("web", { "web.yaml": WEB }, { "values.schema.json": schema }) });
    expect((await check(release({ priority: "high" }))).found).toEqual(["manifests/missing-for-pod priority: high"]);
    expect(requested.filter((address) => address.includes("schemas."))).toEqual([]);
  });

  test.each([
    [
      "hangs",
      "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}",
      { seconds: 2 },
      "had not finished after 2 s",
    ],
    ["prints too much", `a: "{{ repeat 3000000 "a" }}"`, { outputMiB: 1 }, "printed over 1 MiB"],
    [
      "prints without end",
      `{{ range until 99999 }}{{ repeat 9999999 "a" }}{{ end }}`,
      { memoryMiB: 512 },
      "took over 512 MiB",
    ],
  ])("a chart that %s is stopped", async (_, template, limit, said) => {
    const before = { ...process.env };
    Object.assign(process.env, { PATH: (await offlineEnv()).PATH, XDG_CACHE_HOME: tempFolder("cache") });
    const renderer = new HelmRenderer(".", { seconds: 120, outputMiB: 64, memoryMiB: 2048, ...limit });
    process.env = before;
    const chart = { chart: chartWith("endless", { "a.yaml": template }), ownValues: {} };
    const { errors } = renderer.render({ ...INERT, name: "a", chart, values: {} }, () => ({
      apis: [],
      mayServe: () => false,
    }));
    expect(errors).toEqual([expect.objectContaining({ message: expect.stringContaining(said) })]);
  });
});

describe("the API server agrees with the rules", () => {
  let cluster;
  beforeAll(async () => void (cluster = await startKubernetes()));
  const admits = async (object, ...flags) =>
    (
      await cluster.kubectl(["create", "--dry-run=server", "-f", "-", ...flags], {
        input: JSON.stringify(object),
        allowFailure: true,
      })
    ).status === 0;

  test("on its own kinds", async () => {
    const { stdout } = await cluster.kubectl(["api-resources", "--no-headers"]);
    const served = stdout
      .trim()
      .split("\n")
      .map((line) => line.trim().split(/\s+/).slice(-3).join(" "));
    // Discovery lists each kind in its newest version only. Reviews are never stored.
    const known = BUILT_IN_KINDS.filter(({ apiVersion }) => apiVersion !== "autoscaling/v1");
    expect(known.map(({ apiVersion, kind, hasNamespace }) => `${apiVersion} ${hasNamespace} ${kind}`).sort()).toEqual(
      served.filter((line) => !line.endsWith("Review")).sort(),
    );
  });

  test("on custom resources", async () => {
    await cluster.apply([WIDGET_CRD]);
    await waitFor("the CRD", () => cluster.kubectl(["get", "widgets"]));
    for (const [spec, fits] of WIDGET_SPECS) expect([spec, await admits(widget(spec))]).toEqual([spec, fits]);
  });

  test("on Pod Security", async () => {
    const levels = ["baseline", "restricted"];
    await cluster.apply(
      levels.flatMap((level) => [
        plainObject("v1", "Namespace", level, {
          metadata: { labels: { "pod-security.kubernetes.io/enforce": level } },
        }),
        plainObject("v1", "ServiceAccount", "web", { metadata: { namespace: level } }),
      ]),
    );
    for (const [settings, strictest] of POD_LEVELS) {
      const pod = plainObject("v1", "Pod", "web", {
        spec: { ...deployment(settings).spec.template.spec, serviceAccountName: "web" },
      });
      const admitted = ["privileged"];
      for (const level of levels) if (await admits(pod, "--namespace", level)) admitted.push(level);
      expect([settings, admitted.at(-1)]).toEqual([settings, strictest]);
    }
  });
});
