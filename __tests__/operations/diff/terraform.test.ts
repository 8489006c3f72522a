import fc from "fast-check";
import { Fn, TerraformLocal } from "cdktf";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { HelmRelease } from "../../../constructs/exports/kubernetes";
import { synthStack, testStack } from "../../support/synth";
import { changesOf, changesTo, manifests, release, resource, summary } from "./support";

describe("references", () => {
  const stack = (role, name = "nodes") => ({
    resource: {
      aws_iam_role: { [name]: { name: "nodes", ...role } },
      aws_iam_role_policy_attachment: { cni: { role: `\${aws_iam_role.${name}.name}`, policy_arn: "cni" } },
      aws_eks_node_group: { main: { node_role_arn: `\${aws_iam_role.${name}.arn}` } },
    },
  });

  test("a replacement spreads to what names a computed attribute, or one that changed", () => {
    expect(summary(changesOf(stack({}), stack({ path: "/team/" })))).toEqual([
      "replace aws_eks_node_group.main node_role_arn",
      "replace aws_iam_role.nodes path",
    ]);
    expect(summary(changesOf(stack({}), stack({ name: "other" })))).toContain(
      "replace aws_iam_role_policy_attachment.cni role",
    );
  });

  test("an update does not spread", () => {
    expect(summary(changesOf(stack({}), stack({ description: "Nodes" })))).toEqual([
      "update aws_iam_role.nodes description",
    ]);
  });

  test("a moved resource is not destroyed, also through a chain of moves", () => {
    const moved = [
      { from: "aws_iam_role.interim", to: "aws_iam_role.workers" },
      { from: "aws_iam_role.nodes", to: "aws_iam_role.interim" },
    ];
    expect(summary(changesOf(stack({}), { ...stack({}, "workers"), moved }))).toEqual([
      "update aws_iam_role.workers address",
    ]);
    expect(summary(changesOf(stack({}), stack({}, "workers")))).toContain("destroy aws_iam_role.nodes");
  });

  test("a forgotten resource is not destroyed", () => {
    const removed = (destroy) => ({ removed: [{ from: "aws_vpc.main", lifecycle: { destroy } }] });
    expect(summary(changesOf(resource("aws_vpc", {}), removed(false)))).toEqual(["update aws_vpc.main"]);
    expect(summary(changesOf(resource("aws_vpc", {}), removed(true)))).toEqual(["destroy aws_vpc.main"]);
  });

  test("a data source gives other values for another question, and the same under another name", () => {
    const looking = (name, id) => ({
      data: { aws_vpc: { [name]: { id } } },
      ...resource("aws_subnet", { cidr_block: `\${cidrsubnet(data.aws_vpc.${name}.cidr_block, 4, 0)}` }),
    });
    expect(summary(changesOf(looking("a", "vpc-1"), looking("a", "vpc-2")))).toEqual([
      "replace aws_subnet.main cidr_block",
    ]);
    expect(changesOf(looking("a", "vpc-1"), looking("b", "vpc-1"))).toEqual([]);
  });

  test("a variable's default counts as its value", () => {
    const named = (name) => ({
      variable: { name: { default: name } },
      ...resource("aws_sqs_queue", { name: "${var.name}" }),
    });
    expect(summary(changesOf(named("a"), named("b")))).toEqual([
      "replace aws_sqs_queue.main name",
      "update var.name default",
    ]);
  });

  test("circular references end", () => {
    const circular = (tag) => ({
      locals: { a: "${local.b}", b: "${local.a}" },
      ...resource("aws_vpc", { tags: { tag, a: "${local.a}", id: "${aws_vpc.main.id}" } }),
    });
    expect(summary(changesOf(circular("a"), circular("b")))).toEqual(["update aws_vpc.main tags.tag"]);
  });
});

test.each([
  ["update", "google_compute_subnetwork", { ip_cidr_range: "10.0.0.0/20" }, { ip_cidr_range: "10.0.0.0/19" }],
  ["replace", "google_compute_subnetwork", { ip_cidr_range: "10.0.0.0/20" }, { ip_cidr_range: "10.0.0.0/21" }],
  ["update", "google_container_node_pool", { max_pods_per_node: 64 }, {}],
  ["replace", "google_container_node_pool", {}, { max_pods_per_node: 64 }],
  [
    "replace",
    "google_container_node_pool",
    { node_config: { metadata: { a: "1", b: "2" } } },
    { node_config: { metadata: { a: "1" } } },
  ],
  ["update", "aws_eks_node_group", { subnet_ids: ["a", "b"] }, { subnet_ids: ["b", "a"] }],
  ["update", "aws_eks_cluster", {}, { encryption_config: { resources: ["secrets"] } }],
  ["replace", "aws_eks_cluster", { encryption_config: { resources: ["secrets"] } }, {}],
])("%s when a %s goes from %j to %j", (effect, type, before, after) => {
  expect(changesOf(resource(type, before), resource(type, after))).toMatchObject([{ effect }]);
});

describe("meta-arguments", () => {
  test.each([
    [[], { name: "a" }, { name: "b", lifecycle: { ignore_changes: ["name"] } }],
    [[], { name: "a" }, { name: "b", lifecycle: { ignore_changes: "all" } }],
    [[], { depends_on: [] }, { depends_on: ["aws_vpc.a"], "//": { metadata: { path: "elsewhere" } } }],
    [["destroy aws_sqs_queue.main count"], { count: 2 }, { count: 1 }],
    [["update aws_sqs_queue.main count"], { count: 1 }, { count: 2 }],
    [["destroy aws_sqs_queue.main for_each.a"], { for_each: { a: 1, b: 2 } }, { for_each: { b: 2 } }],
  ])("%j from %j to %j", (expected, before, after) => {
    expect(summary(changesOf(resource("aws_sqs_queue", before), resource("aws_sqs_queue", after)))).toEqual(expected);
  });

  test("a block with a count of 0 stands for no object", () => {
    const [none, one] = [{ count: 0, lifecycle: { prevent_destroy: true } }, { tags: { a: "b" } }].map((config) =>
      resource("aws_sqs_queue", config),
    );
    expect([changesOf({}, none), changesOf(none, {})]).toEqual([[], []]);
    expect(changesOf(none, one)).toMatchObject([{ effect: "create" }]);
    expect(changesOf(one, none)).toMatchObject([
      { effect: "destroy", fails: expect.stringContaining("prevent_destroy") },
    ]);
  });

  test("replace_triggered_by", () => {
    const stack = (tags) => ({
      resource: { aws_vpc: { a: { tags } }, aws_eip: { b: { lifecycle: { replace_triggered_by: ["aws_vpc.a"] } } } },
    });
    expect(summary(changesOf(stack({ a: "1" }), stack({ a: "2" })))).toContain(
      "replace aws_eip.b lifecycle.replace_triggered_by",
    );
  });

  test("a type that the table lacks is not passed off as known", () => {
    const [change] = changesOf(
      resource("aws_db_instance", { engine: "a" }),
      resource("aws_db_instance", { engine: "b" }),
    );
    expect(change.why).toContain("read the plan");
  });
});

describe("places", () => {
  const aws = (provider) => ({
    provider: { aws: [{ region: "eu-west-1", ...provider }] },
    resource: { aws_vpc: { a: {} }, aws_iam_role: { b: {} } },
  });
  const role = (account, name) => ({ assume_role: [{ role_arn: `arn:aws:iam::${account}:role/${name}` }] });
  const replaced = (before, after) => summary(changesOf(before, after).filter(({ effect }) => effect === "replace"));

  test("another region replaces all but what is global", () => {
    expect(replaced(aws({}), aws({ region: "us-east-1" }))).toEqual(["replace aws_vpc.a region"]);
  });

  test("another account replaces everything, and another role in the same account nothing", () => {
    const all = ["replace aws_vpc.a account", "replace aws_iam_role.b account"];
    expect(replaced(aws(role(1, "a")), aws(role(2, "a")))).toEqual(all);
    expect(replaced(aws({ allowed_account_ids: ["1"] }), aws({ allowed_account_ids: ["2"] }))).toEqual(all);
    expect(replaced(aws(role(1, "a")), aws(role(1, "b")))).toEqual([]);
    expect(replaced(aws({}), aws({ allowed_account_ids: ["1"] }))).toEqual([]);
  });

  test("another kubeconfig context replaces the releases, and another file with the same context does not", () => {
    const on = (config_path, config_context) => ({
      ...release({}),
      provider: { helm: [{ kubernetes: { config_path, config_context } }] },
    });
    expect(replaced(on("a", "dev"), on("a", "prod"))).toEqual(["replace helm_release.main cluster"]);
    expect(replaced(on("a", "dev"), on("b", "dev"))).toEqual([]);
  });

  test("an existing cluster in another region replaces its releases", () => {
    expect(summary(changesTo("karpenter-existing-cluster", { region: "eu-west-1" }))).toContain(
      "replace helm_release.karpenter_controller cluster",
    );
  });

  test.each([
    ["replace", { s3: { bucket: "a", key: "k" } }, { s3: { bucket: "b", key: "k" } }],
    ["replace", { local: { path: "a.tfstate" } }, { gcs: { bucket: "a" } }],
    ["update", { s3: { bucket: "a", key: "k" } }, { s3: { bucket: "a", key: "k", kms_key_id: "key" } }],
    [undefined, { local: { path: "/one/a.tfstate" } }, { local: { path: "/two/a.tfstate" } }],
  ])("%s from the backend %j to %j", (effect, before, after) => {
    expect(changesOf({ terraform: { backend: before } }, { terraform: { backend: after } })[0]?.effect).toBe(effect);
  });

  test("a removed stack loses all of its resources", () => {
    expect(changesOf(aws({}), undefined)).toMatchObject(
      Array(2).fill({ effect: "destroy", why: expect.stringContaining("keeps running") }),
    );
  });
});

describe("nodes", () => {
  test("a larger disk makes a new launch template version", () => {
    expect(summary(changesTo("karpenter-new-cluster", { "nodeGroups.system.disk": { size: 120 } }))).toEqual([
      "rolls-nodes aws_eks_node_group.cluster_compute_group_system launch_template.version",
      "rolls-nodes aws_launch_template.cluster_compute_group_system block_device_mappings[/dev/xvda].ebs.volume_size",
    ]);
  });

  test("user data is shown as text", () => {
    const changes = changesTo("karpenter-new-cluster", {
      "nodeGroups.system.userData": '#!/bin/sh\necho "${HOSTNAME}"\n',
    });
    expect(changes.find(({ path }) => path === "user_data")).toMatchObject({
      effect: "rolls-nodes",
      after: expect.stringContaining('\necho "${HOSTNAME}"\n'),
    });
  });

  test("a template whose group is pinned to one version rolls nothing", () => {
    const stack = (image_id) => ({
      resource: {
        aws_launch_template: { a: { image_id } },
        aws_eks_node_group: { b: { launch_template: { id: "${aws_launch_template.a.id}", version: "3" } } },
      },
    });
    expect(summary(changesOf(stack("ami-1"), stack("ami-2")))).toEqual(["update aws_launch_template.a image_id"]);
  });

  test.each([
    ["rolls-nodes", { machine_type: "e2-small" }],
    ["rolls-nodes", { image_type: "UBUNTU_CONTAINERD" }],
    ["update", { labels: { team: "a" } }],
    ["replace", { spot: true }],
  ])("%s for %j on a GKE pool", (effect, node_config) => {
    const pool = (config) => resource("google_container_node_pool", { node_config: config });
    expect(changesOf(pool({}), pool(node_config))).toMatchObject([{ effect }]);
  });

  test("turning GKE's flow logs off rolls every pool, because pods' traffic takes another way", () => {
    expect(summary(changesTo("gke-pools", { "network.flowLogs": false }))).toContain(
      "rolls-nodes google_container_cluster.cluster enable_intranode_visibility",
    );
  });

  test.each([
    ["rolls-nodes", { addons_config: { dns_cache_config: { enabled: true } } }],
    ["rolls-nodes", { node_pool_defaults: { node_config_defaults: { gcfs_config: { enabled: true } } } }],
    ["update", { addons_config: { http_load_balancing: { disabled: true } } }],
  ])("%s for %j on a GKE cluster", (effect, config) => {
    const cluster = (settings) => resource("google_container_cluster", settings);
    expect(changesOf(cluster({}), cluster(config))).toMatchObject([{ effect }]);
  });
});

test("a moved or dropped Cluster API cluster is destructive, and says what becomes of the cluster", () => {
  const about = (edits) =>
    changesTo("cluster-api-workflow", edits).filter(({ address }) => address.includes("tenant-a"));
  expect(about({ "clusterApi.namespace": "other" })).toContainEqual(
    expect.objectContaining({ effect: "replace", why: expect.stringContaining("second VPC") }),
  );
  expect(about({ "clusterApi.clusters": {} })).toMatchObject([
    { effect: "destroy", why: expect.stringContaining("delete-cluster") },
  ]);
});

test("an edit to objects that Terraform ignores is said to do nothing", () => {
  const frozen = (data) => {
    const json = manifests({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data });
    json.resource.helm_release.main.lifecycle = { ignore_changes: ["values"] };
    return json;
  };
  expect(changesOf(frozen({ a: "1" }), frozen({ a: "2" }))).toMatchObject([
    { effect: "update", why: expect.stringContaining("nothing happens") },
  ]);
});

describe("documents", () => {
  test("any text in chart values is shown as it was written", () => {
    const parts = fc.constantFrom(
      "${",
      "%{",
      "$",
      "%",
      "}",
      '"',
      "\\",
      "\n",
      "a",
      "e\u0301",
      "@U",
      "\u0085",
      "local.x",
    );
    const synthesized = (text) => {
      const stack = testStack();
      new HelmProvider(stack, "helm");
      new HelmRelease(stack, "web", { chart: "oci://example.com/web", version: "1.0.0", values: { text } });
      return synthStack(stack);
    };
    const before = synthesized(1);
    fc.assert(
      fc.property(fc.string({ unit: parts, maxLength: 8 }), (text) => {
        expect(changesOf(before, synthesized(text))).toMatchObject([{ path: "values.text", after: text }]);
      }),
      { seed: 7, numRuns: 30 },
    );
  });

  test("values written as YAML, in several files, are merged and opened", () => {
    const stack = (tag) =>
      resource("helm_release", { values: ["image:\n  tag: a\nreplicas: 1\n", `image: {tag: ${tag}}`] });
    expect(changesOf(stack("b"), stack("c"))).toMatchObject([{ path: "values.image.tag", before: "b", after: "c" }]);
  });

  test("a policy in Fn.jsonencode is opened", () => {
    const withAction = (Action) => {
      const stack = testStack();
      new TerraformLocal(stack, "policy", Fn.jsonencode({ Statement: [{ Sid: "Read", Action, Resource: "a, b" }] }));
      return { ...synthStack(stack), ...resource("aws_iam_role_policy", { policy: "${local.policy}" }) };
    };
    expect(changesOf(withAction(["s3:Get*"]), withAction(["s3:*"]))).toMatchObject([
      { path: "policy.Statement[Read].Action", after: ["s3:*"], widensIam: true },
    ]);
  });
});

describe("objects", () => {
  const object = (apiVersion, kind, spec = {}, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: "a", ...metadata },
    spec,
  });
  const capi = (kind, spec?, metadata?) => object("cluster.x-k8s.io/v1beta2", kind, spec, metadata);

  test("their order is no change", () => {
    const [a, b] = [object("v1", "ConfigMap"), object("v1", "Service")];
    expect(changesOf(manifests(a, b), manifests(b, a))).toEqual([]);
  });

  test("a Cluster API cluster in another namespace is replaced", () => {
    const changes = changesOf(
      manifests(capi("Cluster", {}, { namespace: "a" })),
      manifests(capi("Cluster", {}, { namespace: "b" })),
    );
    expect(changes).toMatchObject([{ effect: "replace", why: expect.stringContaining("second VPC") }]);
  });

  test.each([
    ["rolls-nodes", "KubeadmControlPlane", { version: "v1.35.0" }],
    ["update", "KubeadmControlPlane", { replicas: 5 }],
    ["rolls-nodes", "AWSMachinePool", { awsLaunchTemplate: { instanceType: "m6i.large" } }],
    ["replace", "AWSCluster", { region: "eu-west-1" }],
  ])("%s when a %s gets %j", (effect, kind, spec) => {
    expect(changesOf(manifests(capi(kind)), manifests(capi(kind, spec)))).toMatchObject([{ effect }]);
  });

  const awsLaunchTemplate = { instanceType: "m6i.large" };
  const additionalTags = { team: "web" };

  test.each([
    ["rolls-nodes", "AWSMachinePool", { awsLaunchTemplate }],
    ["rolls-nodes", "AWSManagedMachinePool", { awsLaunchTemplate }],
    ["update", "AWSManagedMachinePool", { instanceType: "m6i.large" }],
    ["update", "AWSMachinePool", { awsLaunchTemplate, refreshPreferences: { disable: true } }],
  ])("%s when a tag is put on a %s with %j, or on its cluster", (effect, kind, spec) => {
    const [cluster, pool] = [capi("AWSCluster", {}), capi(kind, spec)];
    for (const tagged of [
      manifests(cluster, capi(kind, { ...spec, additionalTags })),
      manifests(capi("AWSCluster", { additionalTags }), pool),
    ]) {
      expect(changesOf(manifests(cluster, pool), tagged)).toMatchObject([{ effect }]);
    }
  });

  test("a pool whose refresh is off keeps its machines", () => {
    const pool = (spec) => manifests(capi("AWSMachinePool", { refreshPreferences: { disable: true }, ...spec }));
    expect(changesOf(pool({}), pool({ awsLaunchTemplate }))).toMatchObject([{ effect: "update" }]);
  });

  test("a removed Application says what becomes of its workloads", () => {
    const why = (finalizers) =>
      changesOf(manifests(object("argoproj.io/v1alpha1", "Application", {}, { finalizers })), manifests())[0].why;
    expect(why([])).toContain("keep running");
    expect(why(["resources-finalizer.argocd.argoproj.io"])).toContain("go with it");
  });
});

test("an EKS upgrade that skips a minor version is said to fail", () => {
  const cluster = (version) => ({ resource: { aws_eks_cluster: { main: { name: "shop", version } } } });
  const whyOf = (version) => changesOf(cluster("1.32"), cluster(version))[0].why;
  expect([whyOf("1.33"), whyOf("1.34")]).toEqual(["Changed in place.", expect.stringContaining("the apply fails")]);
});

test.each([
  ["karpenter-new-cluster", { kubernetesVersion: "1.35" }, "downgrade"],
  ["karpenter-new-cluster", { "network.zones": ["ap-northeast-2a", "ap-northeast-2b"] }, "keeps its set of zones"],
  [
    "operators-adopt",
    { "addons.aws-ebs-csi-driver.storageClass": { reclaimPolicy: "Retain" } },
    "Give the class a new name",
  ],
  [
    "operators-adopt",
    { "addons.aws-ebs-csi-driver.kmsKeyArn": "arn:aws:kms:ap-northeast-1:111122223333:key/1234" },
    "Give the class a new name",
  ],
])("in %s, %j is said to fail in the apply", (example, edits, words) => {
  expect(
    changesTo(example, edits)
      .map(({ why }) => why)
      .join("\n"),
  ).toContain(words);
});
