// What `migrate` writes to .tf files, and which cluster and state each resource belongs to.
import { ARN, cluster, group, migrated, release, resource, role } from "./states";

const [VPC, A, B, TABLE, GROUP] = ["vpc", "subnet", "subnet", "rtb", "sg"].map((kind, at) => `${kind}-0000000${at}`);
const network = (module = "module.vpc.") => [
  resource(`${module}aws_vpc.this`, { id: VPC, cidr_block: "10.0.0.0/16", owner_id: "1", enable_dns_support: false }),
  resource(`${module}aws_subnet.a`, { id: A, vpc_id: VPC, tags: {}, tags_all: { Team: "${a}" } }),
  resource(`${module}aws_subnet.b`, { id: B, vpc_id: VPC }),
  resource(`${module}aws_route_table.this`, {
    id: TABLE,
    vpc_id: VPC,
    route: [{ cidr_block: "0.0.0.0/0", ipv6_cidr_block: "", gateway_id: "igw-00000009" }],
  }),
  resource(`${module}aws_route_table_association.a`, { id: "rtbassoc-0a", subnet_id: A, route_table_id: TABLE }),
];
const onNetwork = (name = "shop", address = `aws_eks_cluster.${name}`, more = {}) => {
  const one = cluster({ id: name, name, arn: `arn:aws:eks:eu-west-1:111122223333:cluster/${name}`, ...more }, address);
  Object.assign(one.instances[0].attributes["vpc_config"][0], { vpc_id: VPC, subnet_ids: [A, B] });
  return one;
};
const addresses = (all) => all.map(({ address }) => address);

describe("the network", () => {
  test("comes too, refers to itself, and outlives the cluster", () => {
    const { shop, blocksOf, stays, removals, problems } = migrated([onNetwork(), ...network()]);
    const { resource: written, locals } = blocksOf("shop/infra");
    expect(written.aws_vpc.vpc).toEqual({ cidr_block: "10.0.0.0/16", enable_dns_support: false });
    expect(written.aws_subnet.vpc_a).toEqual({ vpc_id: "${aws_vpc.vpc.id}", tags: { Team: "$${a}" } });
    expect(shop.network).toEqual({
      vpcId: { $terraform: "aws_vpc.vpc.id" },
      subnetIds: [{ $terraform: "aws_subnet.vpc_a.id" }, { $terraform: "aws_subnet.vpc_b.id" }],
    });
    expect(shop.imports.infra).toMatchObject({
      "aws_route.vpc": `${TABLE}_0.0.0.0/0`,
      "aws_route_table_association.vpc_a": `${A}/${TABLE}`,
    });
    expect(shop.transform.cluster).toEqual({ dependsOn: ["local.before_cluster"] });
    expect(locals.before_cluster).toEqual(["${aws_route.vpc}", "${aws_route_table_association.vpc_a.id}"]);
    expect([stays, removals[0].isEmptied, problems.filter(({ severity }) => severity === "error")]).toEqual([
      [],
      true,
      [],
    ]);
  });

  test("stays when asked, with what names it, and moves out of a module that goes", () => {
    const state = [
      onNetwork("shop", "module.all.aws_eks_cluster.this"),
      ...network("module.all."),
      resource("module.all.aws_security_group.db", { id: GROUP, vpc_id: VPC }),
      resource("random_string.suffix", {}),
    ];
    const { shop, stays, removed, removedBlocks, blocksOf } = migrated(state, { leaveNetwork: true });
    expect([shop.network.vpcId, removedBlocks, stays.length]).toEqual([VPC, ["module.all"], 6]);
    expect(blocksOf("shop/infra").resource).toEqual({ aws_security_group: { all_db: { vpc_id: VPC } } });
    expect(removed).toContain("from = module.all.aws_vpc.this\n  to   = aws_vpc.all\n");
  });

  test("of two clusters stays, and each takes what is its own", () => {
    const { stays, blocksOf } = migrated([
      onNetwork(),
      onNetwork("blog"),
      ...network(),
      role("aws_iam_role.app", "app"),
      resource("aws_iam_role_policy.app", { role: "app", name: "read", policy: "{}" }),
      resource("aws_eks_pod_identity_association.app", { cluster_name: "blog", role_arn: `${ARN}:role/app` }),
      resource("aws_s3_bucket.logs", { id: "logs", bucket: "logs" }),
    ]);
    expect(Object.keys(blocksOf("blog/infra").resource).sort()).toEqual([
      "aws_eks_pod_identity_association",
      "aws_iam_role",
      "aws_iam_role_policy",
    ]);
    expect(addresses(stays).filter((address) => !address.startsWith("module.vpc."))).toEqual(["aws_s3_bucket.logs"]);
    expect(stays).toHaveLength(6);
  });
});

test("inline rules become rules of their own, so that two groups may admit each other", () => {
  const admitting = (name, id, other) =>
    resource(`aws_security_group.${name}`, {
      id,
      ingress: [{ protocol: "-1", from_port: 0, to_port: 0, security_groups: [other], self: false, cidr_blocks: [] }],
    });
  const { shop, blocksOf } = migrated([
    cluster(),
    admitting("a", GROUP, "sg-000000bb"),
    admitting("b", "sg-000000bb", GROUP),
  ]);
  expect(blocksOf("shop/infra").resource.aws_security_group_rule.a).toEqual({
    ...{ type: "ingress", protocol: "-1", from_port: 0, to_port: 0 },
    security_group_id: "${aws_security_group.a.id}",
    source_security_group_id: "${aws_security_group.b.id}",
  });
  expect(shop.imports.infra["aws_security_group_rule.a"]).toBe(`${GROUP}_ingress_all_0_0_sg-000000bb`);
});

test("two policies that name each other's owners make no cycle", () => {
  const trusting = (name, other) =>
    role(`aws_iam_role.${name}`, name, { assume_role_policy: JSON.stringify({ AWS: `${ARN}:role/${other}` }) });
  const text = migrated([cluster(), trusting("a", "b"), trusting("b", "a")]).files["shop/infra/iam.tf"];
  expect(text.match(/AWS = .*/g)).toEqual(["AWS = aws_iam_role.b.arn", `AWS = "${ARN}:role/a"`]);
});

test("whatever else the state holds comes, but for helpers, and no secret is written", () => {
  const helpers = ["time_sleep.a", "null_resource.a", "random_password.a", "tls_private_key.a", "local_file.a"];
  const { stays, dropped, blocksOf, everything, shop, removedBlocks } = migrated([
    cluster(),
    group("system"),
    release("app", {}),
    ...helpers.map((address) => resource(address, { result: "CANARY", content: "CANARY" })),
    resource("aws_db_instance.main", {
      id: "db-1",
      identifier: "main",
      password: "CANARY",
      multi_az: false,
      endpoint: "a:5432",
    }),
    resource("aws_instance.bastion", { id: "i-0a", user_data: "CANARY" }),
    resource("kubernetes_namespace_v1.app", { id: "app", metadata: [{ name: "app", uid: "1" }] }),
    resource("kubernetes_secret_v1.a", {
      id: "app/a",
      metadata: [{ name: "a", namespace: "app" }],
      data: { a: "CANARY" },
    }),
    resource("kubectl_manifest.settings", {
      yaml_body: "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a, namespace: app, labels: { a: b } } }",
    }),
  ]);
  expect([stays, addresses(dropped)]).toEqual([[], helpers]);
  expect(removedBlocks).toEqual(expect.arrayContaining(helpers));
  expect(everything).not.toContain("CANARY");
  expect(blocksOf("shop/infra").resource.aws_db_instance.main).toEqual({
    identifier: "main",
    password: "${var.main_password}",
    multi_az: false,
    lifecycle: { prevent_destroy: true },
  });
  expect(blocksOf("shop/addons").resource.kubernetes_secret_v1.a).toEqual({
    metadata: [{ name: "a", namespace: "${kubernetes_namespace_v1.app.metadata[0].name}" }],
    data: { a: "${var.a_data_a}" },
  });
  expect(shop.transform.helm_release).toEqual({ dependsOn: ["local.before_releases"] });
  expect(shop.manifests.settings).toMatchObject({ adopt: true, objects: [{ metadata: { labels: { a: "b" } } }] });
});

test("what a provider stores in another form is written as it takes it", () => {
  const ipv6 = { ipv6_cidr_block: "2001:db8::/56", ipv6_ipam_pool_id: "pool" };
  const { aws_vpc, aws_iam_openid_connect_provider, aws_network_acl_rule } = migrated([
    cluster(),
    resource("aws_vpc.given", { id: "a", ...ipv6, assign_generated_ipv6_cidr_block: true }),
    resource("aws_vpc.pooled", { id: "b", ...ipv6, assign_generated_ipv6_cidr_block: false }),
    resource("aws_iam_openid_connect_provider.ci", { arn: `${ARN}:oidc-provider/ci.example`, url: "ci.example" }),
    resource("aws_network_acl.a", { id: "acl-0a", egress: [{ rule_no: 1, action: "deny", protocol: "-1" }] }),
  ]).blocksOf("shop/infra").resource;
  expect(aws_vpc).toEqual({ given: { assign_generated_ipv6_cidr_block: true }, pooled: ipv6 });
  expect(aws_iam_openid_connect_provider.ci.url).toBe("https://ci.example");
  expect(aws_network_acl_rule.a).toMatchObject({ rule_number: 1, rule_action: "deny", egress: true });
});

test("what another account or provider holds stays", () => {
  const { why } = migrated([
    cluster(),
    resource("aws_sns_topic.audit", { arn: "arn:aws:sns:eu-west-1:999999999999:audit" }),
    resource("cloudflare_record.www", { id: "1" }),
  ]);
  expect(why).toEqual({
    "aws_sns_topic.audit": expect.stringContaining("another account"),
    "cloudflare_record.www": expect.stringContaining("cannot write"),
  });
});

test("an import ID is the one that the provider takes, and names another region", () => {
  const inRegion = (region) => ({ id: "a", name: "a", arn: `arn:aws:logs:${region}:111122223333:log-group:a` });
  const ping = { protocol: "icmp", from_port: -1, to_port: -1, cidr_blocks: ["10.0.0.0/8"] };
  const { shop, blocksOf } = migrated([
    cluster(),
    resource("aws_cloudwatch_log_group.here", inRegion("eu-west-1")),
    resource("aws_cloudwatch_log_group.there", inRegion("us-east-1")),
    resource("aws_security_group.there", { id: GROUP, region: "us-east-1", ingress: [ping] }),
    resource("aws_db_instance.main", { id: "db-ABC", identifier: "main" }),
  ]);
  expect(shop.imports.infra).toMatchObject({
    "aws_cloudwatch_log_group.here": "a",
    "aws_cloudwatch_log_group.there": "a@us-east-1",
    "aws_security_group_rule.there": `${GROUP}_ingress_icmp_-1_-1_10.0.0.0/8@us-east-1`,
    "aws_db_instance.main": "main",
  });
  expect(blocksOf("shop/infra").resource.aws_security_group_rule.there.region).toBe("us-east-1");
});

test("what cannot be imported stays", () => {
  const { why } = migrated([
    cluster(),
    resource("aws_vpn_gateway_route_propagation.a", { id: "vgw-0a_rtb-0a" }),
    resource("aws_vpc_security_group_vpc_association.a", { security_group_id: GROUP, vpc_id: VPC }),
  ]);
  expect(Object.values(why)).toEqual(["Its provider cannot import it.", "The state does not show its import ID."]);
});

test("the first apply replaces nothing over what an import cannot read, and a destroy takes no data", () => {
  const { aws_vpc, aws_subnet, aws_key_pair, aws_instance, aws_s3_bucket } = migrated([
    cluster({}, "module.platform.aws_eks_cluster.this"),
    resource("module.platform.aws_s3_bucket.a", { id: "a", bucket: "a" }),
    resource("aws_vpc.a", { id: VPC, ipv4_ipam_pool_id: "ipam-pool-0a", ipv4_netmask_length: 0 }),
    resource("aws_vpc_ipv4_cidr_block_association.a", { id: "vpc-cidr-assoc-0a", vpc_id: VPC }),
    resource("aws_subnet.a", { id: A, vpc_id: VPC }),
    resource("aws_key_pair.a", { id: "a", public_key: "ssh-ed25519 AAAA" }),
    resource("aws_instance.a", { id: "i-0a", root_block_device: [{ delete_on_termination: false }] }),
  ]).blocksOf("shop/infra").resource;
  expect([aws_vpc.a.lifecycle, aws_key_pair.a.lifecycle, aws_s3_bucket.platform_a.lifecycle]).toEqual([
    { ignore_changes: ["ipv4_ipam_pool_id"] },
    { ignore_changes: ["public_key"] },
    { prevent_destroy: true },
  ]);
  expect(aws_instance.a.root_block_device).toEqual([{ delete_on_termination: false }]);
  expect(aws_subnet.a.depends_on).toEqual(["aws_vpc_ipv4_cidr_block_association.a"]);
});

test("an unmarked secret in any argument becomes a variable, and the name of one stays", () => {
  const policy = JSON.stringify({ Condition: { StringEquals: { "aws:ResourceTag/secret": "shop" } } });
  const { everything, variables } = migrated([
    cluster(),
    resource("aws_sns_topic_subscription.a", { id: "a", endpoint: "https://me:CANARY@example.com/hook" }),
    resource("aws_cloudformation_stack.a", { id: "b", parameters: { ApiKey: "CANARY", Size: "1" } }),
    resource("aws_ecs_task_definition.a", {
      id: "c",
      container_definitions: JSON.stringify([{ environment: [{ name: "DB_PASSWORD", value: "CANARY" }] }]),
    }),
    resource("aws_secretsmanager_secret_policy.a", {
      id: "d",
      secret_arn: "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbCdEf",
      policy,
    }),
  ]);
  expect(everything).not.toContain("CANARY");
  expect(variables.map(({ setting }) => setting).sort()).toEqual([
    "container_definitions",
    "endpoint",
    "parameters.ApiKey",
  ]);
});

test("tags that most have are the cluster's, and a group's own go under its key", () => {
  const tagged = (more = {}) => ({ tags_all: { Team: "a", ...more } });
  const { shop, moves } = migrated([
    cluster(
      tagged({ "karpenter.sh/discovery": "shop", "terraform-aws-modules": "eks" }),
      "module.eks.aws_eks_cluster.this",
    ),
    group("system", tagged({ "karpenter.sh/discovery": "shop", Name: "system" }), "module.eks.aws_eks_node_group.this"),
    role("module.eks.aws_iam_role.this", "control", { tags_all: {}, description: "By the module" }),
  ]);
  expect([shop.tags, shop.nodeGroups.system.tags]).toEqual([{ Team: "a" }, { "karpenter.sh/discovery": "shop" }]);
  expect(shop.transform).toEqual({
    "aws_ec2_tag.cluster_discovery": expect.anything(),
    "aws_eks_cluster.cluster": expect.objectContaining({ tags: { "karpenter.sh/discovery": "shop" } }),
  });
  expect(moves.find(({ from }) => from.includes("role"))?.changes).toEqual(
    expect.arrayContaining(["description", "tags"]),
  );
});

describe("several states", () => {
  test("of one cluster's network, control plane and releases give one cluster", () => {
    const { fleet, shop, removals, files, report } = migrated({
      "network.tfstate": network(""),
      "cluster.tfstate": [onNetwork(), group("system")],
      "addons.tfstate": [cluster({}, "data.aws_eks_cluster.this"), release("app", {})],
    });
    expect([Object.keys(fleet.clusters), shop.existing, Object.keys(shop.releases)]).toEqual([
      ["shop"],
      undefined,
      ["app"],
    ]);
    expect(shop.network.vpcId).toEqual({ $terraform: "aws_vpc.this.id" });
    expect(removals.map(({ file, isEmptied }) => [file, isEmptied])).toEqual(
      ["network", "cluster", "addons"].map((name) => [`removed-${name}.tf`, true]),
    );
    expect(files["removed-addons.tf"].match(/from = .*/g)).toEqual(["from = helm_release.app"]);
    expect(report).toMatch(/of network, in one change, add `removed-network.tf`/);
  });

  test("leave a network of another account whole, with its routes", () => {
    const arn = `arn:aws:ec2:eu-west-1:999999999999:vpc/${VPC}`;
    const { why, shop } = migrated({
      network: [resource("aws_vpc.a", { id: VPC, arn }), resource("aws_route.a", { id: "r", route_table_id: TABLE })],
      cluster: [onNetwork()],
    });
    expect([Object.keys(why), shop.network.vpcId]).toEqual([["aws_vpc.a", "aws_route.a"], VPC]);
  });

  test("of two environments keep their clusters, groups and roles of the same name apart", () => {
    const state = (account, max_size) =>
      JSON.parse(
        JSON.stringify([
          cluster(),
          group("system", { scaling_config: [{ min_size: 2, max_size, desired_size: 2 }] }),
          role("aws_iam_role.app", "app"),
          resource("aws_iam_role_policy.app", { role: "app", name: "read", policy: "{}" }),
        ]).replaceAll("111122223333", account),
      );
    const { fleet, stays, blocksOf } = migrated({ prod: state("111122223333", 9), test: state("444455556666", 3) });
    expect([Object.keys(fleet.clusters), stays]).toEqual([["shop-prod", "shop-test"], []]);
    const { name, accountId, nodeGroups } = fleet.clusters["shop-test"];
    expect([name, accountId, Object.keys(nodeGroups), nodeGroups.system.max]).toEqual([
      "shop",
      "444455556666",
      ["system"],
      3,
    ]);
    expect(blocksOf("shop-test/infra").resource.aws_iam_role_policy.app.role).toBe("${aws_iam_role.app.name}");
  });

  test("with the same addresses give each cluster its own", () => {
    const state = (name) => [
      cluster({ id: name, name }, "aws_eks_cluster.this"),
      release("app", { of: name }, {}, { dependencies: ["aws_eks_cluster.this"] }),
      resource("aws_sns_topic.alerts", { id: name, name: `${name}-alerts` }),
    ];
    const { fleet, blocksOf, stays } = migrated({ a: state("shop"), b: state("blog") });
    expect([fleet.clusters.blog.releases.app.values, stays]).toEqual([{ of: "blog" }, []]);
    expect(blocksOf("blog/infra").resource.aws_sns_topic).toEqual({ alerts: { name: "blog-alerts" } });
  });
});
