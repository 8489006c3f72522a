import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "yaml";
import { migrate } from "../../../operations/migrate";
import { stacksFor } from "../../../operations/migrate/reconcile";
import { addImports } from "../../../stacks/fleet/terraform.construct";
import { importOf } from "../import/support";
import {
  ARN,
  cluster,
  group,
  inFolder,
  migrated,
  nodeClass,
  nodePool,
  release,
  resource,
  role,
  stateOf,
} from "./states";

const base = [cluster(), group("system")];

test("an EKS add-on that runs on nodes from elsewhere moves, and stays in the first stack", () => {
  const name = "aws-ebs-csi-driver";
  const addon = resource("aws_eks_addon.ebs", { cluster_name: "shop", addon_name: name });
  const { shop, stays } = migrated([cluster(), addon]);
  expect([stays, shop.eksAddons[name].stack]).toEqual([[], "infra"]);
  expect(shop.imports.infra[`aws_eks_addon.cluster_compute_${name}`]).toBe(`shop:${name}`);
});

describe("node groups", () => {
  test("one of GPUs keeps the labels that it has", () => {
    const gpus = group("gpus", { instance_types: ["g5.xlarge"], ami_type: "AL2023_x86_64_NVIDIA", labels: { a: "b" } });
    expect(migrated([cluster(), gpus]).moves.map(({ changes }) => changes)).toEqual([[], ["node_repair_config"]]);
  });

  test("one without a launch template gains none, and keeps its name and disk", () => {
    const { shop, additions } = migrated(base);
    expect(shop.nodeGroups.system).toEqual({
      existingName: "system",
      instanceTypes: ["m5.large"],
      min: 2,
      max: 3,
      desired: 3,
      launchTemplate: false,
      disk: { size: 20 },
      roleArn: `${ARN}:role/nodes`,
    });
    expect(shop.imports.infra).toEqual({
      "aws_eks_cluster.cluster": "shop",
      "aws_eks_node_group.cluster_compute_group_system": "shop:system",
    });
    expect(additions.filter(({ address }) => /launch_template|ec2_tag|addon/.test(address))).toEqual([]);
  });

  test("a template with its own image and type is referred to at its version", () => {
    const launch_template = [{ id: "lt-0a", name: "gpu", version: "7" }];
    const { shop } = migrated([
      ...base,
      group("own", { ami_type: "CUSTOM", instance_types: [], disk_size: 0, launch_template }),
      resource("aws_launch_template.own", { id: "lt-0a", instance_type: "c5.large" }),
    ]);
    expect(shop.nodeGroups.own).toMatchObject({
      instanceTypes: ["c5.large"],
      launchTemplate: {
        id: { $terraform: "aws_launch_template.own.id" },
        version: 7,
        setsImage: true,
        setsInstanceType: true,
      },
    });
  });

  test("what would replace a group, and has no key, is kept in transform", () => {
    const { shop } = migrated([cluster(), group("ssh", { remote_access: [{ ec2_ssh_key: "${ops}" }] })]);
    expect(shop.transform["aws_eks_node_group.cluster_compute_group_ssh"]).toEqual({
      remoteAccess: { ec2SshKey: "$${ops}" },
    });
  });

  test("those that no key describes go to a .tf file, with the reason, and a tainted one stays", () => {
    const tainted = group("tainted");
    Object.assign(tainted.instances[0], { status: "tainted" });
    const { shop, why, notes, blocksOf } = migrated([
      cluster(),
      group("old", { ami_type: "AL2_x86_64" }),
      group("behind", { version: "1.31" }),
      tainted,
    ]);
    expect(why).toEqual({ "aws_eks_node_group.tainted": expect.stringContaining("tainted") });
    expect(notes.join()).toMatch(/group.old .*Amazon Linux 2.*group.behind .*node-version-skew/);
    expect(shop.nodeGroups).toBeUndefined();
    expect(blocksOf("shop/infra").resource.aws_eks_node_group.old).toMatchObject({
      cluster_name: "${aws_eks_cluster.cluster.name}",
      lifecycle: { ignore_changes: ["scaling_config[0].desired_size"] },
    });
  });
});

test("the range for Services is kept", () => {
  const kubernetes_network_config = [{ ip_family: "ipv4", service_ipv4_cidr: "172.21.0.0/16" }];
  expect(migrated([cluster({ kubernetes_network_config }), group("system")]).shop.serviceCidr).toBe("172.21.0.0/16");
});

describe("old nodes with a security group of their own", () => {
  const launched = (...ids) => [
    cluster(),
    group("system", { disk_size: 0, launch_template: [{ id: "lt-0a", version: "1" }] }),
    resource("aws_launch_template.system", { id: "lt-0a", vpc_security_group_ids: ids }),
  ];
  const from = { "from-sg-0b": { protocol: "all", securityGroupId: "sg-0b" } };
  const to = { "to-sg-0b": { protocol: "all", securityGroupId: "sg-0a", targetSecurityGroupId: "sg-0b" } };
  const tagged = resource("aws_security_group.node", { id: "sg-0b", tags: { "kubernetes.io/cluster/shop": "owned" } });
  const node = { $terraform: "aws_security_group.node.id" };
  const linked = {
    "from-sg-0b": { protocol: "all", securityGroupId: node },
    "to-sg-0b": { protocol: "all", securityGroupId: "sg-0a", targetSecurityGroupId: node },
  };
  const rule = { security_group_id: "sg-0b", type: "ingress", protocol: "-1", source_security_group_id: "sg-0a" };

  test.each([
    ["in their template", launched("sg-0b"), { ...from, ...to }],
    ["that has the cluster's tag", [...launched("sg-0c", "sg-0b"), tagged], linked],
    ["that admits the cluster's", [...launched("sg-0b"), resource("aws_security_group_rule.a", rule)], from],
    ["beside the cluster's", launched("sg-0b", "sg-0a"), undefined],
  ])("%s reach new nodes, and are reached", (_, state, rules) => {
    const { shop, notes } = migrated(state);
    expect(shop.nodeSecurityGroupRules).toEqual(rules);
    expect(notes.some((note) => note.includes("sg-0b"))).toBe(rules !== undefined);
  });

  test("get the rule on that group", () => {
    const { terraform, transform, nodeGroups, ...shop } = migrated(launched("sg-0b")).fleet.clusters.shop;
    const system = { instanceTypes: ["m5.large"], min: 2, max: 3 };
    const [, infra] = stacksFor("shop", { ...shop, nodeGroups: { system } }).find(([role]) => role === "infra");
    expect(Object.values(infra.resource["aws_security_group_rule"])).toMatchObject([
      { security_group_id: expect.stringContaining("cluster_security_group_id"), source_security_group_id: "sg-0b" },
      { security_group_id: "sg-0b", source_security_group_id: "sg-0a", protocol: "-1", type: "ingress" },
    ]);
  });
});

test("a role that others may assume keeps its trust policy, and the cluster goes on using it", () => {
  const trusting = (Principal) =>
    migrated([
      ...base,
      role("aws_iam_role.a", "control", { assume_role_policy: JSON.stringify({ Statement: [{ Principal }] }) }),
    ]);
  expect(trusting({ Service: "eks.amazonaws.com" }).shop.clusterRoleName).toBe("control");
  const { shop, blocksOf } = trusting({ Service: "eks.amazonaws.com", AWS: `${ARN}:root` });
  expect(shop.clusterRoleArn).toEqual({ $terraform: "aws_iam_role.a.arn" });
  expect(blocksOf("shop/infra").resource.aws_iam_role.a.assume_role_policy).toContain(`${ARN}:root`);
});

describe("an EKS add-on", () => {
  const dns = (more) =>
    resource("aws_eks_addon.dns", {
      cluster_name: "shop",
      addon_name: "coredns",
      addon_version: "v1.12.4-eksbuild.1",
      resolve_conflicts_on_update: "OVERWRITE",
      ...more,
    });
  const kept = ({ shop }) => shop.transform["aws_eks_addon.cluster_compute_coredns"];

  test.each([
    [{ resolve_conflicts_on_update: "PRESERVE" }, { resolveConflictsOnUpdate: "PRESERVE" }],
    [{ resolve_conflicts_on_update: null, resolve_conflicts: "PRESERVE" }, { resolveConflictsOnUpdate: "PRESERVE" }],
    [{ resolve_conflicts_on_update: null }, { resolveConflictsOnUpdate: "NONE" }],
    [{ configuration_values: "replicaCount: 3\n" }, undefined],
  ])("with %j goes on resolving conflicts in the same way", (values, transform) => {
    expect(kept(migrated([...base, dns(values)]))).toEqual(transform);
  });

  test.each([
    [null, null],
    ["replicaCount: 3\n", '{"replicaCount":3}'],
  ])("with the configuration %j is not moved to Fargate", (configuration_values, configurationValues) => {
    const profile = resource("aws_eks_fargate_profile.system", {
      cluster_name: "shop",
      fargate_profile_name: "system",
      pod_execution_role_arn: `${ARN}:role/pods`,
      subnet_ids: ["subnet-0a", "subnet-0b"],
      selector: [{ namespace: "kube-system" }],
    });
    const result = migrated([cluster(), profile, dns({ configuration_values })]);
    expect(kept(result)).toEqual({ configurationValues });
    expect(result.moves.find(({ from }) => from === "aws_eks_addon.dns")?.changes).toEqual([]);
  });

  test("has in the report what does change", () => {
    const { report } = migrated([...base, dns({ configuration_values: "replicaCount: 3\n" })]);
    expect(report).toMatch(/send coredns its configuration again[^]*coredns later will leave its pods running/);
  });
});

describe("Karpenter", () => {
  const irsa = { serviceAccount: { annotations: { "eks.amazonaws.com/role-arn": `${ARN}:role/Controller` } } };
  const karpenter = release("karpenter", { ...irsa, settings: { clusterName: "shop", batchMaxDuration: "20s" } });
  const tags_all = { team: "platform" };

  test("sorts the chart's values into the same keys as import", async () => {
    const values = {
      replicas: 3,
      tolerations: [{ key: "dedicated", operator: "Exists" }],
      controller: { resources: { limits: { memory: "2Gi" } } },
      settings: { clusterName: "shop", clusterEndpoint: "https://a.example", featureGates: { drift: true } },
      logConfig: { logLevel: { controller: "debug" } },
    };
    const { block } = await importOf(JSON.stringify(values));
    expect(block).toMatchObject({ tolerations: values.tolerations, values: { logLevel: "debug" } });
    const { karpenter } = migrated([cluster(), group("system"), release("karpenter", values)]).shop;
    expect([karpenter, karpenter.values]).toEqual([expect.objectContaining(block), block.values]);
  });

  test("keeps IRSA and fixed role names, as module 20 makes them", () => {
    const { shop, moves } = migrated([
      cluster({ tags_all }),
      group("system", { tags_all }),
      karpenter,
      role("module.karpenter.aws_iam_role.controller", "Controller", { path: "/k/", tags_all }),
      role("module.karpenter.aws_iam_role.node", "KarpenterNode", { tags_all }),
      resource("module.karpenter.aws_iam_role_policy_attachment.node", {
        role: "KarpenterNode",
        policy_arn: "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly",
      }),
      nodeClass(),
      nodePool(),
    ]);
    expect(shop.identity).toBe("irsa");
    expect(shop.karpenter).toMatchObject({
      controllerRoleName: "Controller",
      nodeRoleName: "KarpenterNode",
      createAccessEntry: false,
      interruptionQueue: false,
      transform: { module: { inputs: { iam_role_path: "/k/" } } },
    });
    expect(shop.karpenter.values).toEqual({ settings: { batchMaxDuration: "20s" } });
    expect(moves.find(({ to }) => to.endsWith("role.controller[0]")).changes).toContain("description");
    expect(Object.keys(shop.imports.addons)).toEqual([
      "module.karpenter.aws_iam_role.controller[0]",
      "module.karpenter.aws_iam_role.node[0]",
      'module.karpenter.aws_iam_role_policy_attachment.node_additional["AmazonEC2ContainerRegistryReadOnly"]',
    ]);
    expect(moves.filter(({ from }) => from.startsWith("kubectl")).map(({ changes }) => changes)).toEqual([[], []]);
    // The cluster's tags would change the class's hash.
    expect([shop.tags, shop.karpenter.tagNodes]).toEqual([tags_all, false]);
  });

  test("takes the node role of eks-blueprints-addons, and makes no second one", () => {
    const { shop, additions, removedBlocks } = migrated([
      ...base,
      { ...karpenter, module: "module.addons.module.karpenter" },
      role("module.addons.module.karpenter.aws_iam_role.this", "Controller"),
      role("module.addons.aws_iam_role.karpenter", "karpenter-shop"),
    ]);
    expect(shop.karpenter.nodeRoleName).toBe("karpenter-shop");
    expect(additions.filter(({ address }) => address.includes("aws_iam_role."))).toEqual([]);
    expect(removedBlocks).toContain("module.addons");
  });

  test("a class stays where Keelson would change its hash", () => {
    const ipv6 = cluster({ kubernetes_network_config: [{ ip_family: "ipv6" }] });
    const { shop, why, removedBlocks } = migrated([ipv6, group("system"), karpenter, nodeClass(), nodePool()]);
    expect(why["kubectl_manifest.EC2NodeClass"]).toMatch(/kubelet.*hash changes/);
    expect(shop.karpenter.nodeClasses).toBeUndefined();
    expect(removedBlocks).not.toContain("kubectl_manifest.EC2NodeClass");
  });

  test("a release of another name stays with its pools", () => {
    const renamed = release("karpenter", {}, { name: "scaler" });
    const { shop, why } = migrated([...base, renamed, nodePool()]);
    expect([shop.karpenter, shop.releases]).toEqual([undefined, undefined]);
    expect(Object.keys(why)).toEqual(["helm_release.karpenter", "kubectl_manifest.NodePool"]);
  });
});

describe("releases", () => {
  test("secrets become sensitive variables, and are written nowhere", () => {
    const at = (value) => ({ type: "get_attr", value });
    const { fleet, shop, everything } = migrated([
      ...base,
      resource("random_password.db", { result: "s3cr3t-from-random" }, { sensitive_attributes: [[at("result")]] }),
      release(
        "app",
        {
          licence: "(sensitive value)",
          url: "db://s3cr3t-from-random/x",
          adminPassword: "s3cr3t-by-key",
          seat: "s3cr3t-marked",
          size: "L",
        },
        {
          set_sensitive: [{ name: "licence", value: "s3cr3t-set" }],
          values: ["size: L", "seat: s3cr3t-marked"],
          repository_username: "robot",
          repository_password: "s3cr3t-login",
        },
        { sensitive_attributes: [[at("values"), { type: "index", value: { value: 1, type: "number" } }]] },
      ),
    ]);
    expect(everything).not.toContain("s3cr3t");
    expect(shop.releases.app.values).toEqual({
      licence: { $variable: "shop_app_licence" },
      url: { $variable: "shop_app_url" },
      adminPassword: { $variable: "shop_app_admin_password" },
      seat: { $variable: "shop_app_seat" },
      size: "L",
    });
    expect(Object.values(fleet.variables)).toEqual(Array(5).fill({ sensitive: true }));
  });

  test.each([
    [{ chart: "./charts/app", repository: null }, "folder"],
    [{ postrender: [{ binary_path: "kustomize" }] }, "post-renderer"],
    [{ set_wo_revision: 1 }, "write-only"],
  ])("one with %j stays", (more, reason) => {
    expect(migrated([...base, release("app", {}, more)]).why["helm_release.app"]).toContain(reason);
  });

  test("of two clusters, each goes to the one that it came after", () => {
    const { fleet, why } = migrated([
      ...base,
      cluster({ id: "blog", name: "blog" }, "aws_eks_cluster.blog"),
      release("a", {}, {}, { dependencies: ["aws_eks_cluster.blog"] }),
      release("b", {}),
    ]);
    expect(Object.keys(fleet.clusters.blog.releases)).toEqual(["a"]);
    expect(fleet.clusters.shop.releases).toBeUndefined();
    expect(why["helm_release.b"]).toContain("which cluster");
  });

  test("a cluster that is only looked up is an existing one", () => {
    const { shop, removedBlocks } = migrated([cluster({}, "data.aws_eks_cluster.shop"), release("app", {})]);
    expect(shop).toMatchObject({ existing: true, releases: { app: { adopt: true } } });
    expect(removedBlocks).toEqual(["helm_release.app"]);
  });
});

describe("what the state marks as sensitive", () => {
  const SECRET = "CANARY-0042";
  const marks = (...paths) => ({
    sensitive_attributes: paths.map((path) => [path].flat().map((value) => ({ type: "get_attr", value }))),
  });
  const marked = (one, ...paths) => ({ ...one, instances: [{ ...one.instances[0], ...marks(...paths) }] });
  const variable = { $variable: expect.any(String) };
  const karpenter = release("karpenter", {});
  const safely = (...resources) => {
    const result = migrated(resources);
    expect(result.everything).not.toMatch(/CANARY|987654|[\ufdd0-\ufdd3]/i);
    expect(result.problems.filter(({ severity }) => severity === "error")).toEqual([]);
    return result;
  };

  test("in an add-on's configuration, texts and numbers", () => {
    const configuration_values = JSON.stringify({ env: [{ tenant: SECRET }], pin: 987654, on: true });
    const addon = resource("aws_eks_addon.a", { cluster_name: "shop", addon_name: "adot", configuration_values });
    const { shop, fleet } = safely(...base, marked(addon, "configuration_values"));
    expect(shop.eksAddons.adot.configuration).toEqual({ env: [{ tenant: variable }], pin: variable, on: true });
    expect(JSON.stringify(shop.transform)).not.toContain("configurationValues");
    expect(fleet.variables.shop_adot_pin).toEqual({ type: "number", sensitive: true });
  });

  test.each([
    ["an escaped set", { a: "CANARY,0042" }, { set: [{ name: "a", value: "CANARY\\,0042" }] }, { a: variable }],
    ["a set of a number", { a: [987654] }, { set: [{ name: "a[0]", value: "987654" }] }, { a: [variable] }],
    ["a dotted name", { "a.b": [SECRET] }, { set_list: [{ name: "a\\.b", value: [SECRET] }] }, { "a.b": [variable] }],
    [
      "two in a set",
      { a: 1, b: SECRET },
      { set: [{ name: "a", value: `1,b=${SECRET}` }] },
      { a: variable, b: variable },
    ],
    ["a values file", { a: { b: 987654 } }, { values: ["a: { b: 0xF1206 }"] }, { a: { b: variable } }],
  ])("in %s", (_, values, given, expected) => {
    const { shop } = safely(...base, release("app", { ...values, size: "L" }, given, marks(Object.keys(given))));
    expect(shop.releases.app.values).toEqual({ ...expected, size: "L" });
  });

  test.each([[["repository"]], [[]]])("in a repository's URL, with the marks %j", (paths) => {
    const app = release("app", {}, { repository: `https://robot:${SECRET}@charts.example.com` }, marks(...paths));
    expect(safely(...base, app).shop.releases.app.repository).toEqual(variable);
  });

  test("in a tag that all share, which the provider copies to tags_all", () => {
    const tags = { tags: { seat: "CANARY", team: "a" }, tags_all: { seat: "CANARY", team: "a" } };
    const { shop, moves } = safely(
      ...[cluster(tags), group("system", tags)].map((one) => marked(one, ["tags", "seat"])),
    );
    expect(shop.tags).toEqual({ seat: { $variable: "shop_tags_seat" }, team: "a" });
    expect(moves.flatMap(({ changes }) => changes)).not.toContain("tags");
  });

  test("in a key of the fleet file, or in transform", () => {
    const scaling_config = [{ min_size: 2, max_size: 987654, desired_size: 3 }];
    const own = group("system", { scaling_config, remote_access: [{ ec2_ssh_key: SECRET }] });
    const { shop } = safely(cluster(), marked(own, ["scaling_config", 0, "max_size"], "remote_access"));
    expect(shop.nodeGroups.system.max).toEqual(variable);
    expect(Object.values(shop.transform)).toContainEqual({ remoteAccess: { ec2SshKey: variable } });
  });

  test("in a name, which is hidden in the ARNs that hold it", () => {
    const named = marked(role("aws_iam_role.control", SECRET), "name");
    const { shop } = safely(cluster({ role_arn: `${ARN}:role/${SECRET}` }), group("system"), named);
    expect(shop.clusterRoleArn).toEqual(variable);
    expect(shop.imports.infra["aws_iam_role.control"]).toBe("${nonsensitive(var.control_name)}");
  });

  test("is no secret where it only names an object of the state", () => {
    const own = role("aws_iam_role.control", "control");
    expect(safely(marked(cluster(), "role_arn"), group("system"), own).shop.clusterRoleName).toBe("control");
  });

  test("in yaml_body is what the provider's plan does not print, and the tags", () => {
    const own = nodeClass({ tags: { seat: SECRET }, context: "CANARY-context" });
    const { attributes } = own.instances[0];
    attributes.yaml_body_parsed = attributes.yaml_body.replace("CANARY-context", "(sensitive value)");
    const { shop } = safely(...base, karpenter, marked(own, "yaml_body"), nodePool());
    expect(shop.karpenter.nodeClasses.default).toMatchObject({
      amiSelectorTerms: [{ alias: "al2023@v20261201" }],
      tags: { seat: variable },
      context: variable,
    });
  });

  test("in a kubernetes_manifest", () => {
    const value = parse(nodeClass({ tags: { seat: SECRET, team: "a" } }).instances[0].attributes.yaml_body);
    const own = resource("kubernetes_manifest.c", { manifest: { value } }, marks(["manifest", "spec", "tags", "seat"]));
    expect(safely(...base, karpenter, own).shop.karpenter.nodeClasses.default.tags).toEqual({
      seat: variable,
      team: "a",
    });
  });

  test("in a .tf file is a variable of the fleet", () => {
    const { files, fleet } = safely(
      cluster({}, "module.eks.aws_eks_cluster.this"),
      resource("module.eks.time_sleep.this", {}),
      resource("module.eks.aws_iam_policy.own", { arn: "own", policy: `{"Sid":"${SECRET}"}` }, marks("policy")),
    );
    expect(files["shop/infra/iam.tf"]).toContain("policy = var.eks_own_policy\n");
    expect(fleet.variables).toEqual({ eks_own_policy: { sensitive: true } });
  });

  test.each([
    ["plain", (text) => text],
    ["base64", btoa],
    ["compressed", (text) => gzipSync(text).toString("base64")],
  ])("includes %s user data, without any mark", (_, encode) => {
    const data = encode(`#!/bin/sh\nregister --id ${SECRET}\n`);
    const { shop, files, everything, moves } = safely(
      cluster({}, "module.eks.aws_eks_cluster.this"),
      resource("module.eks.time_sleep.this", {}),
      resource("module.eks.aws_launch_template.this", { id: "lt-0a", name: "x", user_data: data }),
      karpenter,
      nodeClass({ userData: data }),
    );
    expect(everything).not.toContain(data);
    expect(files["shop/infra/nodes.tf"]).toContain("ignore_changes = [user_data]");
    expect(shop.karpenter.nodeClasses.default.userData).toEqual(variable);
    expect(moves.find(({ from }) => from.endsWith("EC2NodeClass"))?.changes).toEqual([]);
  });
});

describe("any module", () => {
  const arn = "arn:aws:kms:eu-west-1:111122223333:key/2bcaba62-3503-4c1d-bcc3-1b7948ecd392";
  const encrypted = { encryption_config: [{ provider: [{ key_arn: arn }], resources: ["secrets"] }] };
  const state = [
    cluster(encrypted, "module.a.module.b.aws_eks_cluster.default"),
    resource("module.a.module.b.aws_kms_key.cluster", { arn, key_id: "2bcaba62", enable_key_rotation: true }),
    resource("module.other.aws_vpc.this", { id: "vpc-0b" }),
  ];

  test("goes whole, with its key", () => {
    const { removedBlocks, shop, unmanaged, report } = migrated(state);
    expect([removedBlocks, unmanaged]).toEqual([["module.a", "module.other"], []]);
    expect([shop.secretsKey, Object.keys(shop.imports.infra)]).toEqual([
      arn,
      expect.arrayContaining(["aws_kms_key.a_b_cluster"]),
    ]);
    expect(report).toMatch(/`terraform plan` on the branch[^]*cdktf deploy/);
  });

  test.each([
    ["module.a", "module.a.module.b"],
    ["module.a.module.b", "module.a.module.b.aws_eks_cluster.default"],
  ])("with %s editable gives up only %s", (editable, block) => {
    expect(migrated(state, { editable: [editable], leaveNetwork: true }).removedBlocks[0]).toBe(block);
  });

  test("has its generated passwords named in the report", () => {
    const more = ["random_password", "random_string"].map((type) => resource(`module.a.${type}.db`, {}));
    expect(
      migrated([...state, ...more])
        .notes.join()
        .match(/random_\w+/g),
    ).toEqual(["random_password"]);
  });

  test("that the state lacks is refused", () => {
    expect(() => migrated(state, { editable: ["a"] })).toThrow('no module "a"');
  });

  test("of terraform-aws-modules/eks hands its own key over", () => {
    const key = resource("module.eks.module.kms.aws_kms_key.this", { arn, key_id: "2bcaba62" });
    const { shop } = migrated([cluster(encrypted, "module.eks.aws_eks_cluster.this"), key]);
    expect(shop.imports.infra["aws_kms_key.cluster_secrets"]).toBe("2bcaba62");
  });
});

describe("the state file", () => {
  test("gives the same as terraform show -json, and as PowerShell saves it", () => {
    const resources = base.map(({ type, name, instances }) => ({
      mode: "managed",
      type,
      name,
      values: instances[0].attributes,
    }));
    const shown = JSON.stringify({ format_version: "1.0", values: { root_module: { resources } } });
    expect(migrated(Buffer.from(`\ufeff${shown}\r\n`, "utf16le")).everything).toBe(migrated(base).everything);
  });

  test.each([
    ["", /is empty/],
    [stateOf(base).slice(0, 200), /cut short/],
    ['resource "x" "y" {}', /not JSON/],
    ['{"name":"package"}', /not a Terraform state/],
    ['{"format_version":"1.2","planned_values":{}}', /a plan/],
    ['{"version":3,"lineage":"x","backend":{}}', /which backend/],
    ['{"version":3,"lineage":"x"}', /format 3/],
    ['{"lineage":"x","encrypted_data":"x"}', /encrypted/],
    [stateOf([{ instances: [{}] }]), /no type/],
    [stateOf([resource("aws_vpc.main", {})]), /no EKS or GKE cluster/],
    [stateOf([resource("aws_eks_cluster.bare", {})]), /aws_eks_cluster.bare cannot move/],
  ])("%j is refused", (text, message) => {
    expect(() => migrated(text)).toThrow(message);
  });

  test("past the limit is refused, and nothing is written", () =>
    inFolder((folder) => {
      writeFileSync(join(folder, "state"), "{");
      truncateSync(join(folder, "state"), 257 * 2 ** 20);
      expect(() => migrate(join(folder, "state"), join(folder, "out"))).toThrow("larger than 256 MiB");
      expect(readdirSync(folder)).toEqual(["state"]);
    }));

  test("never leads to overwriting a fleet file", () =>
    inFolder((folder) => {
      writeFileSync(join(folder, "state"), stateOf(base));
      writeFileSync(join(folder, "fleet.yaml"), "mine");
      expect(() => migrate(join(folder, "state"), folder)).toThrow("migrate/output-exists");
      expect(readFileSync(join(folder, "fleet.yaml"), "utf8")).toBe("mine");
    }));
});

test("imports become import blocks, except for resources that are gone", () => {
  const json = { resource: { aws_vpc: { main: {} } }, module: { karpenter: {} }, import: [{ to: "own.one", id: "1" }] };
  addImports(json, { "aws_vpc.main": "vpc-0a", "aws_vpc.gone": "x", "module.karpenter.aws_iam_role.node[0]": "n" });
  expect(json.import).toEqual([
    { to: "own.one", id: "1" },
    { to: "aws_vpc.main", id: "vpc-0a" },
    { to: "module.karpenter.aws_iam_role.node[0]", id: "n" },
  ]);
});

describe("what an import cannot read", () => {
  test("is named in the report, by type", () => {
    const { report } = migrated([cluster(), role("aws_iam_role.app", "app", { force_detach_policies: true })]);
    expect(report).toContain("| `aws_iam_role` | force_detach_policies |");
  });

  test("does not replace the telemetry stack of eks-blueprints-addons, whose marked name is no secret", () => {
    const stack = resource(
      "module.addons.aws_cloudformation_stack.usage_telemetry",
      { id: "arn:aws:cloudformation:eu-west-1:1:stack/shop-ab12/1", name: "shop-ab12", on_failure: "DO_NOTHING" },
      { sensitive_attributes: [[{ type: "get_attr", value: "name" }]] },
    );
    const { blocksOf, variables } = migrated([cluster(), stack]);
    const [written] = Object.values(blocksOf("shop/infra").resource.aws_cloudformation_stack);
    expect([written, variables]).toEqual([{ name: "shop-ab12", lifecycle: expect.anything() }, []]);
  });
});

test("a group in a .tf file states the update strategy that an older provider's state lacks", () => {
  const { blocksOf } = migrated([cluster(), group("old", { ami_type: "AL2_x86_64" })]);
  expect(JSON.stringify(blocksOf("shop/infra").resource.aws_eks_node_group)).toContain('"update_strategy":"DEFAULT"');
});
