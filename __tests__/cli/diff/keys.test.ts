import { readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { edited } from "../../operations/diff/edit";
import { keelson } from "../../support/cli";
import { example, scratchFile } from "../../support/synth";

const EKS = "karpenter-new-cluster";
const diffOf = (edits, ...flags) => keelson("diff", example(`${EKS}.yaml`), scratchFile(edited(EKS, edits)), ...flags);

test("each change names the edit that causes it, with its line", async () => {
  const edits = {
    "nodeGroups.system.instanceTypes": ["m7g.xlarge"],
    "karpenter.nodePools.spot.limits.cpu": 400,
    kubernetesVersion: "1.35",
  };
  const { changes } = JSON.parse((await diffOf(edits, "--format", "json")).stdout);
  const at = (path) => changes.find((change) => change.path.endsWith(path));
  expect(at("instance_types").key).toBe("clusters.shop.nodeGroups.system.instanceTypes");
  expect(at("status.amis").key).toBe("clusters.shop.kubernetesVersion");
  expect(edited(EKS, edits).split("\n")[at("limits.cpu").line - 1]).toContain("cpu: 400");
  expect(changes.filter(({ key }) => key === undefined)).toEqual([]);
});

test("one tag is said once", async () => {
  const lines = (await diffOf({ "tags.cost": "web" })).stdout.split("\n");
  expect(lines.slice(0, 2)).toEqual([expect.stringMatching(/:9 {2}clusters\.shop\.tags\.cost$/), "  + web"]);
  expect(lines.length).toBeLessThan(20);
});

test("an edit of a profile is said once, with the clusters that it reaches", async () => {
  const { shop } = parse(readFileSync(example(`${EKS}.yaml`), "utf8")).clusters;
  const fleet = (retentionDays) => {
    const clusters = {
      a: { extends: "base" },
      b: { extends: "base" },
      c: { extends: "base", logs: { retentionDays: 7 } },
    };
    return scratchFile(
      stringify({
        version: 1,
        profiles: { base: { ...shop, karpenter: undefined, logs: { retentionDays } } },
        clusters,
      }),
    );
  };
  expect((await keelson("diff", fleet(30), fleet(90))).stdout.split("\n").slice(0, 6)).toEqual([
    expect.stringContaining("profiles.base.logs.retentionDays"),
    "  - 30",
    "  + 90",
    "  in 2 clusters: a, b",
    "  update  aws_cloudwatch_log_group.cluster",
    "    Changed in place.",
  ]);
});

test("what is created is shown", async () => {
  const { stdout } = await diffOf(
    { "nodeGroups.gpu": { instanceTypes: ["g5.xlarge"], min: 30, max: 30 } },
    "--format",
    "markdown",
  );
  expect(stdout).toMatch(/g5\.xlarge[^]*min: 30[^]*aws_eks_node_group/);
});

test("a number that is only typed differently is an edit", async () => {
  const fleet = (version) =>
    scratchFile(
      `{version: 1, clusters: {a: {kind: kubernetes, releases: {web: {chart: "oci://example.com/web", version: ${version}}}}}}`,
    );
  expect((await keelson("diff", fleet("1.1"), fleet("1.10"))).stdout).toContain("1 to update");
});

test("an object that Argo CD takes from git is seen, though no Terraform holds it", async () => {
  const fleet = (replicas) => {
    const addons = { "argo-cd": {}, "metrics-server": { delivery: "argo-cd", values: { replicas } } };
    return scratchFile(
      stringify({ version: 1, clusters: { a: { kind: "kubernetes", argoCd: { output: "files" }, addons } } }),
    );
  };
  expect((await keelson("diff", fleet(1), fleet(2))).stdout).toContain(
    "assets/argo-cd Application[argocd/metrics-server]",
  );
});

describe("the exit status", () => {
  const [SKIP, RISKY] = [{ kubernetesVersion: "1.38" }, { logs: { types: ["api"] } }];
  const ACKNOWLEDGED = ["--acknowledge", "aws_eks_cluster.cluster"];

  test.each([
    [1, SKIP, []],
    [0, SKIP, ACKNOWLEDGED],
    [0, RISKY, []],
    [3, RISKY, ["--strict"]],
    [0, RISKY, ["--strict", ...ACKNOWLEDGED]],
  ])("is %i for %j with %j", async (status, edits, flags) =>
    expect((await diffOf(edits, ...flags)).status).toBe(status),
  );

  test("what fails leads the summary, outside any fold", async () => {
    const { stdout } = await diffOf({ ...RISKY, ...SKIP, "nodeGroups.system.spot": true }, "--format", "markdown");
    const open = stdout.slice(0, stdout.indexOf("<details>"));
    expect(open.match(/^- \*\*[\w ]+/gm).slice(0, 3)).toEqual(["- **Fails", "- **Replace", "- **Risk"]);
  });
});

describe("what governs a deploy", () => {
  const web = { chart: "oci://example.com/web", version: "1.0.0" };
  const usual = { kind: "kubernetes", context: "prod", releases: { web } };
  const fileOf = (prod, profiles = {}) =>
    scratchFile(stringify({ version: 1, profiles, clusters: prod ? { prod } : {} }));
  const review = async (before, after, ...flags) => {
    const { status, stdout } = await keelson("diff", before, after, "--strict", "--format", "json", ...flags);
    const { changes } = JSON.parse(stdout);
    return {
      status,
      changes,
      risks: changes.filter(({ risk }) => risk).map(({ address, key }) => `${address} ${key}`),
    };
  };
  const blocks = (addons) => ({ terraform: { addons } });
  const external = blocks({ data: { external: { x: { program: ["sh", "look.sh"] } } } });
  const exec = { transform: { "provider.kubernetes": { exec: [{ apiVersion: "v1", command: "sh" }] } } };
  const postrender = { releases: { web: { ...web, transform: { release: { postrender: { binaryPath: "sh" } } } } } };
  const provider = (version) => blocks({ terraform: { required_providers: { x: { source: "example/x", version } } } });
  const imported = (block) =>
    blocks({ resource: { terraform_data: { x: {} } }, import: block && [{ to: "terraform_data.x", ...block }] });

  test.each([
    [{ production: true }, { production: false }, "production clusters.prod.production"],
    [{ production: true }, {}, "production clusters.prod.production"],
    [{ wave: 3 }, { wave: 1 }, "wave clusters.prod.wave"],
    [{}, { waivers: [{ rule: "helm/unpinned", path: "releases", reason: "x" }] }, "waivers clusters.prod.waivers"],
    [{}, { imports: { addons: { "helm_release.web": "default/web" } } }, "helm_release.web clusters.prod.imports"],
    [{}, { imports: { addons: { "helm_release.later": "a/b" } } }, "helm_release.later clusters.prod.imports"],
    [{}, external, "data.external.x clusters.prod.terraform"],
    [{}, exec, "provider.kubernetes clusters.prod.transform"],
    [{}, postrender, "helm_release.web clusters.prod.releases.web.transform"],
    [{}, provider(undefined), "terraform clusters.prod.terraform"],
    [
      provider("1.0.0"),
      provider("2.0.0"),
      "terraform clusters.prod.terraform.addons.terraform.required_providers.x.version",
    ],
    [
      imported(undefined),
      imported({ identity: { name: "a" } }),
      "terraform_data.x clusters.prod.terraform.addons.import",
    ],
    [
      imported({ for_each: ["a"], id: "${each.value}" }),
      imported({ for_each: ["a", "b"], id: "${each.value}" }),
      "terraform_data.x clusters.prod.terraform.addons.import[0].for_each",
    ],
    [
      {},
      blocks({ data: { helm_template: { x: { postrender: { binary_path: "sh" } } } } }),
      "data.helm_template.x clusters.prod.terraform",
    ],
    [
      {},
      blocks({ provider: { kubernetes: { alias: "b", dynamic: { exec: { content: { command: "sh" } } } } } }),
      "provider.kubernetes.b clusters.prod.terraform",
    ],
    [{}, blocks({ resource: { null_resource: { x: {} } } }), "terraform clusters.prod.terraform"],
    [{}, blocks({ module: { x: { source: "example/x/aws" } } }), "module.x clusters.prod.terraform"],
    [{}, { kubeconfig: "ci/kubeconfig" }, "provider.helm clusters.prod.kubeconfig"],
  ])("from %j to %j is a risk, with its key", async (before, after, risk) => {
    const files = [fileOf({ ...usual, ...before }), fileOf({ ...usual, ...after })];
    const { status, risks } = await review(...files);
    expect(risks.filter((one) => one === risk)).toHaveLength(1);
    expect(status).toBe(3);
    expect((await review(...files, "--acknowledge", "prod-addons:*")).status).toBe(0);
  });

  test.each([
    [{}, { wave: 2 }, "wave clusters.prod.wave"],
    [{ production: true }, {}, "production clusters.prod.production"],
    [{}, { waivers: [{ rule: "helm/unpinned", path: "releases", reason: "x" }] }, "waivers clusters.prod.waivers"],
    [{}, { imports: { addons: { "helm_release.later": "a/b" } } }, "helm_release.later clusters.prod.imports"],
  ])("from %j to %j keeps its own key beside another edit", async (before, after, risk) => {
    const withValues = (replicas) => ({ ...usual, releases: { web: { ...web, values: { replicas } } } });
    const { risks } = await review(fileOf({ ...withValues(1), ...before }), fileOf({ ...withValues(2), ...after }));
    expect(risks).toEqual([risk]);
  });

  test("is a risk through a profile too", async () => {
    const profiles = { early: { wave: 0 }, late: { wave: 5 } };
    const late = fileOf({ ...usual, extends: "late" }, profiles);
    expect((await review(late, fileOf({ ...usual, extends: "early" }, profiles))).risks).toEqual([
      "wave clusters.prod.extends",
    ]);
    expect((await review(late, fileOf({ ...usual, extends: "late" }, { late: { wave: 4 } }))).risks).toEqual([
      "wave profiles.late.wave",
    ]);
  });

  test("a new cluster is a risk for a program of its own, and not for Keelson's login", async () => {
    const none = fileOf(undefined);
    expect((await review(none, fileOf({ ...usual, ...external }))).risks).toContain("data.external.x clusters.prod");
    expect((await review(none, fileOf({ ...usual, ...exec }))).risks).toEqual(["provider.kubernetes clusters.prod"]);
    const { risks } = await review(none, example(`${EKS}.yaml`));
    expect(risks.filter((one) => /^(terraform|provider|module\.karpenter )/.test(one))).toEqual([]);
  });

  test("what stays as it is, or is made stricter, is none", async () => {
    const before = fileOf({ ...usual, ...external, ...exec });
    const { status, changes } = await review(
      before,
      fileOf({ ...usual, ...external, ...exec, wave: 1, production: true }),
    );
    expect([status, changes.map(({ address }) => address)]).toEqual([0, ["production"]]);
  });
});
