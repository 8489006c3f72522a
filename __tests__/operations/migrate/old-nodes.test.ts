import { ARN, cluster, group, migrated, nodeClass, nodePool, operator, release, resource } from "./states";

const successorsOf = (...resources: object[]) =>
  migrated([cluster(), ...resources]).notes.flatMap((note) =>
    [...note.matchAll(/add (\{.*\}) to nodeGroups/g)].map(([, text]) => JSON.parse(text)),
  );

const template = resource("aws_launch_template.old", {
  id: "lt-0a",
  metadata_options: [{ http_put_response_hop_limit: 2 }],
  block_device_mappings: [{ ebs: [{ volume_size: 75 }] }],
});

test("an Amazon Linux 2 group's successor has its size, labels, taints, disk and role, and neither its image nor its template", () => {
  const old = group("general", {
    ami_type: "AL2_x86_64",
    version: "1.34",
    launch_template: [{ id: "lt-0a", version: "3" }],
    labels: { a: "b" },
    taint: [{ key: "batch", effect: "NO_SCHEDULE" }],
  });
  const general = {
    ...{ instanceTypes: ["m5.large"], min: 2, max: 3, desired: 3, disk: { size: 75 }, metadataHopLimit: 2 },
    ...{ labels: { a: "b" }, taints: [{ key: "batch", effect: "NoSchedule" }], roleArn: `${ARN}:role/nodes` },
  };
  expect(successorsOf(old, template, group("system"))).toEqual([{ general }]);
});

test("a self-managed group's has its instance types and subnets, and another cluster's group gets none", () => {
  const autoScaling = (name: string, owner: string) =>
    resource(`aws_autoscaling_group.${name}`, {
      ...{ name, id: name, min_size: 1, max_size: 9, desired_capacity: 1, vpc_zone_identifier: ["subnet-0c"] },
      tag: [{ key: `kubernetes.io/cluster/${owner}`, value: "owned" }],
      mixed_instances_policy: [
        {
          instances_distribution: [{ on_demand_percentage_above_base_capacity: 0 }],
          launch_template: [{ override: [{ instance_type: "c5.large" }, { instance_type: "c5a.large" }] }],
        },
      ],
    });
  expect(successorsOf(autoScaling("spot", "shop"), autoScaling("other", "blog"))).toEqual([
    {
      spot: {
        ...{ instanceTypes: ["c5.large", "c5a.large"], min: 1, max: 9, spot: true },
        ...{ metadataHopLimit: 2, subnetIds: ["subnet-0c"] },
      },
    },
  ]);
});

test("a launch configuration counts as a template", () => {
  const configuration = resource("aws_launch_configuration.old", {
    ...{ id: "old-1", name: "old-1", instance_type: "m4.large", spot_price: "0.1" },
    root_block_device: [{ volume_size: 100 }],
  });
  const old = resource("aws_autoscaling_group.old", {
    ...{ name: "old", id: "old", min_size: 1, max_size: 2, launch_configuration: "old-1" },
    tag: [{ key: "kubernetes.io/cluster/shop", value: "owned" }],
  });
  expect(successorsOf(old, configuration)).toMatchObject([
    { old: { instanceTypes: ["m4.large"], spot: true, disk: { size: 100 } } },
  ]);
});

test.each([
  [undefined, 2],
  [{ http_tokens: "optional", http_put_response_hop_limit: 1 }, 2],
  [{ http_tokens: "required", http_put_response_hop_limit: 1 }, undefined],
])("pods reach the role of a successor's node if they do today (%j)", (options, hops) => {
  const own = resource("aws_launch_template.old", { id: "lt-0a", metadata_options: [options] });
  const old = group("old", { ami_type: "AL2_x86_64", launch_template: options && [{ id: "lt-0a", version: "1" }] });
  expect(successorsOf(old, own)[0].old.metadataHopLimit).toBe(hops);
});

describe("what runs on groups that Keelson does not see", () => {
  const old = group("old", { ami_type: "AL2_x86_64" });
  const coredns = resource("aws_eks_addon.coredns", { cluster_name: "shop", addon_name: "coredns", preserve: true });
  const karpenter = [
    resource("aws_eks_fargate_profile.karpenter", {
      ...{ cluster_name: "shop", fargate_profile_name: "karpenter", pod_execution_role_arn: `${ARN}:role/pods` },
      ...{ subnet_ids: ["subnet-0a", "subnet-0b"], selector: [{ namespace: "karpenter" }] },
    }),
    ...[release("karpenter", {}, { namespace: "karpenter" }), nodeClass(), nodePool()],
  ];

  test("gets its keys", () => {
    const lbc = operator("aws-load-balancer-controller", { clusterName: "shop" });
    const { shop, problems } = migrated([cluster(), old, coredns, lbc, operator("metrics-server")]);
    expect(Object.keys(shop.addons)).toEqual(["aws-load-balancer-controller", "metrics-server"]);
    expect(shop.eksAddons.coredns).toEqual({ stack: "infra" });
    expect(problems.map(({ rule }) => rule)).toEqual(["eks/addon-may-hang"]);
  });

  test("stays in the first stack, so that a successor does not move it", () => {
    const stackOfDns = (...more: object[]) => {
      const { moves, notes } = migrated([cluster(), coredns, ...karpenter, ...more]);
      const { stack } = moves.find(({ from }) => from === "aws_eks_addon.coredns")!;
      return [stack, notes.join().includes("coredns later will delete its pods")];
    };
    expect(stackOfDns(old)).toEqual(["shop-infra", false]);
    expect(stackOfDns()).toEqual(["shop-addons", true]);
  });
});
