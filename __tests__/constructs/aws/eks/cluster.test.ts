import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { TerraformOutput, TerraformVariable } from "cdktf";
import { Construct } from "constructs";
import { EksCluster } from "../../../../constructs/aws/eks/cluster.construct";
import { Vpc } from "../../../../constructs/aws/vpc/vpc.construct";
import { ancestorsOf } from "../../../support/eks";
import { synthStack, testStack, warningsOf } from "../../../support/synth";

const network = { cidr: "10.20.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] };
const group = { instanceTypes: ["m6i.large"], min: 1, max: 2 };
const props = { name: "shop", kubernetesVersion: "1.36", network, nodeGroups: { main: group } };

function awsStack() {
  const stack = testStack();
  new AwsProvider(stack, "aws", { region: "eu-west-1" });
  return stack;
}

test("a Vpc works alone", () => {
  const stack = awsStack();
  const vpc = new Vpc(stack, "network", { name: "shop", ...network, flowLogsBucketArn: "arn:aws:s3:::logs" });
  new TerraformOutput(stack, "subnets", { value: vpc.privateSubnetIds });
  expect(synthStack(stack).output.subnets.value).toEqual(
    network.zones.map((zone) => `\${aws_subnet.network_private_${zone}.id}`),
  );
  expect(synthStack(stack).resource.aws_flow_log.network.log_destination).toBe("arn:aws:s3:::logs");
});

test("a cluster on a Vpc waits for its routes, and offers its subnets to Karpenter only under its own name", () => {
  const stack = awsStack();
  const vpc = new Vpc(stack, "network", { name: "shop", ...network });
  const shop = new EksCluster(stack, "shop", { ...props, network: vpc });
  const blog = new EksCluster(stack, "blog", { ...props, name: "blog", network: vpc });
  expect(ancestorsOf(synthStack(stack), "aws_eks_node_group.blog_compute_group_main")).toContain(
    "aws_route.network_private_eu-west-1a",
  );
  expect([shop.facts.network?.zones, blog.facts.network]).toEqual([network.zones, undefined]);
});

test("rules run for constructs, with the zones of a given Vpc", () => {
  const stack = awsStack();
  const vpc = new Vpc(stack, "network", { name: "shop", ...network });
  const nodeGroups = { main: { ...group, zones: ["eu-west-1c"] } };
  new EksCluster(stack, "cluster", { ...props, kubernetesVersion: "1.29", network: vpc, nodeGroups });
  expect(warningsOf(stack)).toEqual([expect.stringContaining("eks/unsupported-version")]);
  expect(() => synthStack(stack)).toThrow("eks/node-group-zone");
});

test("an app's own import of the log group is its only one", () => {
  const stack = awsStack();
  const { logGroup } = new EksCluster(stack, "cluster", props);
  logGroup.importFrom("/aws/eks/shop/cluster");
  expect(stack.toTerraform().import).toEqual([{ to: "aws_cloudwatch_log_group.cluster", id: "/aws/eks/shop/cluster" }]);
});

test("a new parent moves no address", () => {
  const [bare, wrapped] = [(stack) => stack, (stack) => new Construct(stack, "platform")].map((scopeOf) => {
    const stack = awsStack();
    new EksCluster(scopeOf(stack), "cluster", props);
    return synthStack(stack).resource;
  });
  expect(wrapped).toEqual(bare);
});

test("a transform reaches the network, the cluster and each node group by its name", () => {
  const stack = awsStack();
  new EksCluster(stack, "cluster", {
    ...props,
    transform: {
      vpc: { instanceTenancy: "dedicated" },
      cluster: { zonalShiftConfig: { enabled: true } },
      launchTemplate: (config, key) => ({ ...config, keyName: key }),
    },
  });
  const { resource } = synthStack(stack);
  expect(resource.aws_vpc.cluster_network.instance_tenancy).toBe("dedicated");
  expect(resource.aws_eks_cluster.cluster.zonal_shift_config).toEqual({ enabled: true });
  expect(resource.aws_launch_template.cluster_compute_group_main.key_name).toBe("main");
});

test("without a region, the partition comes from the provider", () => {
  const stack = awsStack();
  new EksCluster(stack, "cluster", props);
  expect(JSON.stringify(synthStack(stack))).not.toContain("arn:aws:");
});

test("the caller is compared with variables, but not with a role that the same apply makes", () => {
  const stack = awsStack();
  const made = new IamRole(stack, "made", { assumeRolePolicy: "{}" });
  const given = new TerraformVariable(stack, "given", {});
  const access = { made: { principalArn: made.arn }, given: { principalArn: given.stringValue } };
  new EksCluster(stack, "cluster", { ...props, access });
  const { for_each } = synthStack(stack).resource.aws_eks_access_entry.cluster_access_caller;
  expect(for_each).toContain("var.given");
  expect(for_each).not.toContain("aws_iam_role");
});

describe("a group's size, where the cluster's name is a token,", () => {
  const id = "cluster_compute_group_main";
  function stackNamedBy(tokenIn) {
    const stack = awsStack();
    const nodeGroups = { main: { instanceTypes: ["m6i.large"], min: 2, max: 4 } };
    new EksCluster(stack, "cluster", { ...props, name: `shop-${tokenIn(stack)}`, nodeGroups });
    return stack;
  }

  test("is kept within its limits for a variable", () => {
    const stack = stackNamedBy((scope) => new TerraformVariable(scope, "stage", {}).stringValue);
    const json = synthStack(stack);
    const { scaling_config, lifecycle } = json.resource.aws_eks_node_group[id];
    expect(scaling_config.desired_size).toMatch(/max\(2, min\(4, .*data\.aws_eks_node_group\./);
    expect(lifecycle.ignore_changes).toBeUndefined();
    const [, local] = /local\.([\w-]+)/.exec(json.data.aws_eks_node_groups[id].count)!;
    expect(json.locals[local!]).toBe("shop-${var.stage}");
    expect(synthStack(stack)).toEqual(json);
  });

  test.each([
    ["a sensitive variable", (scope) => new TerraformVariable(scope, "stage", { sensitive: true }).stringValue],
    ["another resource's attribute", (scope) => new IamRole(scope, "made", { assumeRolePolicy: "{}" }).name],
  ])("is ignored for %s, which cannot decide a for_each", (_, tokenIn) => {
    const { lifecycle } = synthStack(stackNamedBy(tokenIn)).resource.aws_eks_node_group[id];
    expect(lifecycle.ignore_changes).toEqual(["scaling_config[0].desired_size"]);
  });
});

test("an existing cluster's OIDC provider is made once, however many ask", () => {
  const stack = awsStack();
  const cluster = EksCluster.fromExisting(stack, "cluster", {
    name: "blog",
    kubernetesVersion: "1.36",
    oidcProvider: "create",
  });
  expect(cluster.oidcProvider()).toBe(cluster.oidcProvider());
  expect(Object.keys(synthStack(stack).resource)).toEqual(["aws_iam_openid_connect_provider"]);
});
