// `$cluster`, `$terraform`, `$join` and `terraform`.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { referencesIn } from "../../../constructs/terraform/read/template";
import { synthFleet } from "../../../stacks";
import { blocksIn, namesBuiltBlocks } from "../../../stacks/fleet/terraform";
import { checkBeforeSynth } from "../../../stacks/synth";
import { fleetOf, problemsOf } from "../../support/check";
import { example, scratchFile, scratchFolder, synthStacks, valuesOf } from "../../support/synth";

const eks = (more) => ({
  kind: "eks",
  region: "eu-west-1",
  kubernetesVersion: "1.36",
  network: { cidr: "10.1.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] },
  nodeGroups: { system: { instanceTypes: ["m6i.large"], min: 2, max: 3 } },
  ...more,
});
const releasesWith = (values) => ({ web: { chart: "oci://a.example/web", version: "1.0.0", values } });
const lab = (values, addons?) => ({
  kind: "kubernetes",
  releases: releasesWith(values),
  terraform: addons && { addons },
});
const valuesFrom = (cluster, settings?) => valuesOf(synthStacks(fleetOf(cluster, settings))["shop-addons"], "web");
const refusalsOf = (cluster) =>
  synthFleet(scratchFile(stringify(fleetOf(cluster))), { outdir: scratchFolder() }).problems;
const checked = (cluster, settings?) => checkBeforeSynth(scratchFile(stringify(fleetOf(cluster, settings)))).problems;

test("one profile gives each cluster its own name, VPC and bucket", () => {
  const stacks = synthStacks(example("open-fleet.yaml"));
  for (const name of ["dev", "prod"]) {
    const json = stacks[`${name}-addons`];
    expect(json.resource.aws_s3_bucket.logs).toEqual({ bucket: `example-logs-${name}` });
    expect(valuesOf(json, "shipper")).toEqual({
      batchSize: 500,
      format: "$${LEVEL} %%{message}",
      cluster: name,
      vpc: "${data.aws_eks_cluster.cluster.vpc_config[0].vpc_id}",
      bucket: "${aws_s3_bucket.logs.id}",
    });
    expect(JSON.stringify(json.locals)).toContain('"${aws_s3_bucket.logs.arn}/*"');
    expect(Object.values(stacks[`${name}-infra`].resource.aws_eks_cluster)).toMatchObject([
      { force_update_version: true },
    ]);
  }
});

describe("$cluster", () => {
  test("is plain text where the file gives it, and a look-up where not", () => {
    const values = {
      region: { $cluster: "region" },
      partition: { $cluster: "partition" },
      id: { $cluster: "accountId" },
    };
    expect(valuesFrom(eks({ releases: releasesWith(values), accountId: "012345678901" }))).toEqual({
      region: "eu-west-1",
      partition: "aws",
      id: "012345678901",
    });
    expect(valuesFrom(eks({ releases: releasesWith(values) })).id).toBe(
      "${data.aws_caller_identity.cluster.account_id}",
    );
  });

  test("in the infra stack comes from the cluster itself", () => {
    const terraform = { infra: { output: { vpc: { value: { $cluster: "vpcId" } } } } };
    const json = synthStacks(fleetOf(eks({ terraform, tags: { Account: { $cluster: "accountId" } } })))["shop-infra"];
    expect(json.output.vpc.value).toBe("${aws_vpc.cluster_network.id}");
    expect(json.resource.aws_vpc.cluster_network.tags.Account).toBe("${data.aws_caller_identity.cluster.account_id}");
  });

  test("on GKE gives the project, region and workload pool", () => {
    const facts = ["project", "region", "workloadPool"].map(($cluster) => ({ $cluster }));
    const cluster = { kind: "gke", existing: true, project: "shop-prod", location: "europe-west1-b" };
    expect(valuesFrom({ ...cluster, releases: releasesWith({ facts }) }).facts).toEqual([
      "shop-prod",
      "europe-west1",
      "shop-prod.svc.id.goog",
    ]);
  });

  test("once known, is checked as any text is", () => {
    const cluster = {
      ...lab({}),
      manifests: { a: { objects: [], namespace: { $join: [{ $cluster: "name" }, "_x"] } } },
    };
    expect(problemsOf(fleetOf(cluster))).toMatchObject([{ message: expect.stringContaining('"shop_x"') }]);
  });
});

test("the text in a $join stays text, and takes any form beside it", () => {
  const $join = ["${HOME}:$", { $variable: "port" }, "/", { $join: [{ $cluster: "name" }, 1] }];
  expect(valuesFrom(lab({ url: { $join } }), { variables: { port: { type: "number" } } }).url).toBe(
    '$${HOME}:${"$"}${var.port}/shop1',
  );
});

test("$terraform takes the type of its place, and declares the variables that it uses", () => {
  const nodeGroups = {
    system: { instanceTypes: { $terraform: "local.types" }, min: 2, max: { $terraform: "var.size * 2" } },
  };
  const cluster = eks({ nodeGroups, terraform: { infra: { locals: { types: ["m6i.large"] } } } });
  const json = synthStacks(fleetOf(cluster, { variables: { size: { type: "number" } } }))["shop-infra"];
  expect(Object.values(json.resource.aws_eks_node_group)).toMatchObject([
    { instance_types: "${local.types}", scaling_config: { max_size: "${var.size * 2}" } },
  ]);
  expect(json.variable.size).toEqual({ type: "number" });
});

test("a form replaces an inherited one", () => {
  const profiles = { p: lab({ a: { $terraform: "local.a" } }) };
  expect(valuesFrom({ extends: "p", ...lab({ a: { $cluster: "name" } }) }, { profiles })).toEqual({ a: "shop" });
});

test.each([
  [{ $cluster: "vpc" }, /no fact "vpc"/],
  [{ $cluster: "name", more: 1 }, /beside other keys/],
  [{ $join: "a" }, /takes a list/],
  [{ $join: ["a", {}] }, /takes a list/],
  [{ $terraform: "${local.a}" }, /expression already/],
  [{ $terraform: "lower(local.a" }, /no partner/],
  [{ $terraform: "bucket" }, /refers to nothing/],
])("check refuses %j", (value, message) => {
  expect(problemsOf(fleetOf(lab({ value })))).toMatchObject([
    { rule: "fleet/invalid-form", message: expect.stringMatching(message) },
  ]);
});

test("check refuses a fact in a setting that the cluster is made from", () => {
  expect(problemsOf(fleetOf(eks({ tags: { Vpc: { $cluster: "vpcId" } } })))).toMatchObject([
    { path: "clusters.shop.tags.Vpc" },
  ]);
  expect(problemsOf(fleetOf(eks({ region: { $cluster: "region" } })))[0]).toMatchObject({ rule: "fleet/invalid-form" });
});

describe("check refuses, as synth would,", () => {
  const refers = (code) => ({ releases: releasesWith({ a: { $terraform: code } }) });
  const bucket = { resource: { aws_s3_bucket: { logs: {} } } };

  test.each([
    refers("aws_s3_bucket.logs.arn"),
    refers("helm_release.wbe.id"),
    { tags: { A: { $terraform: "local.a" } }, terraform: { infra: { locals: { a: "b" } } }, karpenter: {} },
    refers("var.size"),
    refers("local.size"),
    refers("module.database.host"),
    refers("data.aws_ami.newest.id"),
    refers("google_service_account.nodes.email"),
    refers("aws_eks_cluster.cluster.arn"),
    { ...refers("aws_s3_bucket.logs.arn"), terraform: { infra: bucket } },
    { terraform: { infra: { output: { a: { value: "${aws_eks_cluster.this.arn}" } } } } },
    { terraform: { infra: { output: { a: { value: "${aws_iam_role.nodes.arn}" } } } } },
    { transform: { cluster: { dependsOn: ["aws_s3_bucket.logs"] } } },
  ])("the reference in %j", (more) => {
    expect(checked(eks(more))).toMatchObject([{ rule: "terraform/unknown-reference", line: expect.any(Number) }]);
  });

  test.each([
    { addons: { provider: { aws: {} } } },
    { addons: { terraform: { required_providers: { helm: {} } } } },
    { infra: { output: { vpc_id: { value: "a" } } } },
    { infra: { resource: { aws_vpc: { cluster_network: {} } } } },
  ])("the block in %j", (terraform) => {
    expect(checked(eks({ terraform }))).toMatchObject([{ rule: "terraform/address-taken" }]);
  });

  test.each(["nodeGroup.sytem", "privateSubnet.eu-west-1c", "aws_iam_role.nodes"])("a transform of %s", (key) => {
    expect(checked(eks({ transform: { [key]: {} } }))).toMatchObject([{ rule: "transform/no-such-resource" }]);
  });

  test("but no right name, and it writes nothing", () => {
    const file = scratchFile(stringify(fleetOf(lab({}, { output: { a: { value: "${helm_release.web.id}" } } }))));
    expect(checkBeforeSynth(file)).toMatchObject({ problems: [], fleet: { names: ["shop"] } });
    expect(readdirSync(dirname(file))).toEqual(["fleet.yaml"]);
  });

  test.each(["eks-production", "eks-private", "eks-shapes", "gke-shapes", "karpenter-new-cluster", "operators-gitops"])(
    "a clash with any block that Keelson writes for %s",
    (name) => {
      const isLookedAt = (path) =>
        namesBuiltBlocks({
          spec: { terraform: { addons: path.reduceRight((inner, key) => ({ [key]: inner }), {}) } },
          fleet: { variables: {} },
        });
      const blocks = Object.values(synthStacks(example(`${name}.yaml`))).flatMap((json) => [...blocksIn(json)]);
      expect(blocks.filter(([, path]) => !isLookedAt(path))).toEqual([]);
      expect(isLookedAt(["resource", "aws_s3_bucket", "logs"])).toBe(false);
    },
  );
});

test("check warns of an import for a resource that the stack lacks", () => {
  const imports = { infra: { "aws_vpc.a": "a" }, addons: { "helm_release.web": "a/web", "helm_release.wbe": "a/b" } };
  expect(checked({ ...lab({}), imports })).toMatchObject([
    { rule: "imports/no-such-resource", severity: "warning", message: expect.stringContaining("aws_vpc.a") },
    { rule: "imports/no-such-resource", line: expect.any(Number), fix: 'Did you mean "helm_release.web"?' },
  ]);
});

describe.each([[{ $variable: "a" }], [{ $join: ["b/", { $terraform: "var.a" }] }], [{ $terraform: "local.outer" }]])(
  "%j is refused only with a sensitive variable",
  (value) => {
    const terraform = { addons: { locals: { outer: "b-${local.inner}", inner: { $variable: "a" } } } };
    const fired = (more) =>
      [true, false].map((sensitive) =>
        checked({ ...lab({}), terraform, ...more }, { variables: { a: { sensitive } } }).map(({ rule }) => rule),
      );

    test("as an import ID", () => {
      expect(fired({ imports: { addons: { "helm_release.web": value } } })).toEqual([["imports/sensitive-id"], []]);
    });

    test("in an Application", () => {
      const addons = { "argo-cd": {}, "metrics-server": { values: { podAnnotations: { key: value } } } };
      expect(fired({ delivery: "argo-cd", addons })).toEqual([["argo-cd/sensitive-variable"], []]);
    });
  },
);

test("in plain Terraform, a joined $ leaves the next part a reference", () => {
  const output = { price: { value: { $join: ["US$", { $variable: "price" }, "$"] } } };
  const json = synthStacks(fleetOf(lab({}, { output }), { variables: { price: {} } }))["shop-addons"];
  expect(json.output.price.value).toBe('US${"$"}${var.price}$');
});

test("an import ID may hold a form, beside text that stays text", () => {
  const imports = { addons: { "helm_release.web": { $join: ["${a}/", { $variable: "release" }] } } };
  const json = synthStacks(fleetOf({ ...lab({}), imports }, { variables: { release: {} } }))["shop-addons"];
  expect(json.import).toEqual([{ to: "helm_release.web", id: "$${a}/${var.release}" }]);
  expect(Object.keys(json.variable)).toEqual(["release"]);
});

test("dependsOn takes no form", () => {
  const cluster = { kind: "kubernetes", addons: { "metrics-server": { dependsOn: { $terraform: 'tolist(["a"])' } } } };
  expect(problemsOf(fleetOf(cluster))).toMatchObject([{ message: expect.stringContaining("known at synth") }]);
});

test("a message names a form as it was written", () => {
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: { $variable: "name" } } };
  const cluster = { kind: "kubernetes", manifests: { all: { objects: [object, object] } } };
  const [{ message }] = problemsOf(fleetOf(cluster, { variables: { name: {} } }));
  expect(message).toContain("{ $variable: name }");
});

describe("a reference to nothing is refused, with its line", () => {
  test("in $terraform", () => {
    const cluster = lab(
      { a: { $terraform: "terraform_data.lgos.id" } },
      { resource: { terraform_data: { logs: {} } } },
    );
    expect(refusalsOf(cluster)).toMatchObject([
      { rule: "terraform/unknown-reference", line: 10, fix: expect.stringContaining('"terraform_data.logs"') },
    ]);
  });

  test("in plain Terraform, and across stacks", () => {
    const terraform = {
      infra: { locals: { a: 1 } },
      addons: { output: { a: { value: "${local.a}", depends_on: ["module.b"] } } },
    };
    expect(refusalsOf(eks({ terraform })).map(({ message }) => message)).toEqual([
      'This is used in the addons stack, which has no "local.a".',
      'This is used in the addons stack, which has no "module.b".',
    ]);
  });

  test("but not where only the other stack writes the setting", () => {
    const network = { vpcId: { $terraform: "local.vpc" }, subnetIds: { $terraform: "local.subnets" } };
    const terraform = { infra: { locals: { vpc: "vpc-1", subnets: ["subnet-1", "subnet-2"] } } };
    expect(refusalsOf(eks({ network, terraform }))).toEqual([]);
  });
});

test.each([
  ["${aws_vpc.a.id}-${data.aws_region.b.name}", ["aws_vpc.a", "data.aws_region.b"]],
  ['$${a.b} example.com ${lookup(var.m, "c.d ${local.e}")}', ["var.m", "local.e"]],
  ["${[for k, one in module.m.list : one.id]} ${each.value.x} ${rule.value.port} ${path.module}", ["module.m"]],
  ["%{ for x in var.list }${x.name}%{ endfor } ${var.a[0].b-c.d} ${1.5}", ["var.list", "var.a"]],
])("%s refers to %j", (template, addresses) => {
  expect(referencesIn(template)).toEqual(addresses);
});

describe("terraform", () => {
  test("adds blocks beside Keelson's, as they were written", () => {
    const blocks = {
      provider: { helm: { alias: "other" }, random: {} },
      terraform: { required_providers: { random: { source: "hashicorp/random" } } },
      resource: { helm_release: { mine: { name: "a", chart: "$${b}", provider: "helm.other" } } },
      moved: [{ from: "helm_release.old", to: "helm_release.mine" }],
    };
    const json = synthStacks(fleetOf(lab({}, blocks)))["shop-addons"];
    expect(json.resource.helm_release).toMatchObject({ mine: blocks.resource.helm_release.mine, web: { name: "web" } });
    expect(json.provider.helm.map(({ alias }) => alias)).toEqual([undefined, "other"]);
    expect(Object.keys(json.terraform.required_providers)).toEqual(["helm", "kubernetes", "random"]);
    expect(json.moved).toEqual(blocks.moved);
  });

  test.each([
    [{ resource: { helm_release: { web: {} } } }, "helm_release.web"],
    [{ locals: { web_values: 1 } }, "local.web_values"],
    [{ provider: { helm: {} } }, "the provider helm"],
  ])("refuses %j, which is Keelson's", (blocks, address) => {
    expect(refusalsOf(lab({ a: 1 }, blocks))).toMatchObject([
      { rule: "terraform/address-taken", message: expect.stringContaining(address), line: expect.any(Number) },
    ]);
  });

  test("refuses infra where there is no such stack, and a module that is not there", () => {
    const terraform = { infra: {}, addons: { module: { a: { source: "./nowhere" } } } };
    expect(problemsOf(fleetOf({ kind: "kubernetes", terraform })).map(({ rule }) => rule)).toEqual([
      "terraform/no-infra-stack",
      "terraform/uncopyable-module",
    ]);
  });

  test("copies a local module into the stack, and keeps an unquoted version", () => {
    const file = scratchFile(
      "version: 1\nclusters:\n  a:\n    kind: kubernetes\n    terraform: { addons: { module: { db: { source: ./db, engine: 8.10 } } } }",
    );
    mkdirSync(join(dirname(file), "db"));
    writeFileSync(join(dirname(file), "db/main.tf"), "# db");
    const outdir = join(dirname(file), "out");
    const { source, engine } = synthStacks(file, outdir)["a-addons"].module.db;
    expect([readFileSync(join(outdir, "stacks/a-addons", source, "main.tf"), "utf8"), engine]).toEqual([
      "# db",
      "8.10",
    ]);
  });
});
