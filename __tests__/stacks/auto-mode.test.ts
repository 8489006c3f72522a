import { fleetOf, problemsOf, rulesFiredBy } from "../support/check";
import { ancestorsOf, eksCluster, existingEksCluster, ROLE } from "../support/eks";
import { synthStacks, valuesOf } from "../support/synth";

const AUTO = "eks.amazonaws.com";
const pool = (spec = {}, name = "roomy") => ({
  template: { spec: { nodeClassRef: { name }, requirements: [], ...spec } },
});
const requiring = (key, operator, ...values) => pool({ requirements: [{ key, operator, values }] });
const OWN = { nodeClasses: { roomy: {} }, nodePools: { work: pool() } };
const auto = (autoMode = {}, changes = {}) => ({
  ...eksCluster({ autoMode, ...changes }),
  nodeGroups: changes.nodeGroups ?? {},
});
const stacksOf = (cluster) => {
  const stacks = synthStacks(fleetOf(cluster));
  return { infra: stacks["shop-infra"], addons: stacks["shop-addons"] };
};
const addonsOf = ({ resource }) => Object.values(resource.aws_eks_addon ?? {}).map(({ addon_name }) => addon_name);
const classOf = (json) => valuesOf(json, "auto-mode_node-classes").objects[0];

describe("the cluster", () => {
  test("has compute, storage and load balancing on, after their policies and NAT, and no core add-on", () => {
    const { infra, addons } = stacksOf(auto());
    expect(infra.resource.aws_eks_cluster.cluster).toMatchObject({
      compute_config: {
        enabled: true,
        node_pools: ["general-purpose", "system"],
        node_role_arn: "${aws_iam_role.cluster_auto-nodes.arn}",
      },
      storage_config: { block_storage: { enabled: true } },
      kubernetes_network_config: { elastic_load_balancing: { enabled: true } },
    });
    expect(ancestorsOf(infra, "aws_eks_cluster.cluster")).toEqual(
      expect.arrayContaining([
        ...["Compute", "BlockStorage", "LoadBalancing", "Networking"].map(
          (name) => `aws_iam_role_policy_attachment.cluster_control-plane_AmazonEKS${name}Policy`,
        ),
        "aws_iam_role_policy_attachment.cluster_auto-nodes_AmazonEKSWorkerNodeMinimalPolicy",
        "aws_route.cluster_network_private_eu-west-1b",
      ]),
    );
    expect(addonsOf(infra)).toEqual([]);
    expect(addons.resource?.helm_release).toBeUndefined();
  });

  test("keeps the core add-ons for a node group beside it", () => {
    expect(addonsOf(stacksOf(eksCluster({ autoMode: {} })).infra).sort()).toEqual([
      "coredns",
      "eks-pod-identity-agent",
      "kube-proxy",
      "vpc-cni",
    ]);
  });

  test("gives EKS no node role without a built-in pool", () => {
    expect(stacksOf(auto({ ...OWN, builtInPools: [] })).infra.resource.aws_eks_cluster.cluster.compute_config).toEqual({
      enabled: true,
    });
  });

  test("takes a node role that exists", () => {
    const { resource } = stacksOf(auto({ nodeRoleArn: `${ROLE}/nodes` })).infra;
    expect(resource.aws_eks_cluster.cluster.compute_config.node_role_arn).toBe(`${ROLE}/nodes`);
    expect(resource.aws_iam_role["cluster_auto-nodes"]).toBeUndefined();
  });

  test("with false has all three off, and keeps the policies that EKS cleans up with", () => {
    const { resource } = stacksOf(eksCluster({ autoMode: false })).infra;
    expect(resource.aws_eks_cluster.cluster).toMatchObject({
      compute_config: { enabled: false },
      storage_config: { block_storage: { enabled: false } },
      kubernetes_network_config: { elastic_load_balancing: { enabled: false } },
    });
    expect(Object.keys(resource.aws_iam_role_policy_attachment)).toContain(
      "cluster_control-plane_AmazonEKSComputePolicy",
    );
  });
});

describe("your own pools", () => {
  test("have a role that may join before them, and come before add-ons", () => {
    const { addons } = stacksOf(auto(OWN, { tags: { team: "a" }, addons: { "metrics-server": {} } }));
    expect(classOf(addons)).toEqual({
      apiVersion: `${AUTO}/v1`,
      kind: "NodeClass",
      metadata: { name: "roomy" },
      spec: {
        role: "${aws_iam_role.auto-mode_auto-pools.name}",
        subnetSelectorTerms: [{ tags: { "karpenter.sh/discovery": "shop" } }],
        securityGroupSelectorTerms: [{ id: expect.stringContaining("cluster_security_group_id") }],
        tags: { team: "a" },
      },
    });
    expect(valuesOf(addons, "auto-mode_node-pools").objects[0].spec.template.spec.nodeClassRef).toEqual({
      group: AUTO,
      kind: "NodeClass",
      name: "roomy",
    });
    const {
      helm_release: releases,
      aws_eks_access_entry: entries,
      aws_eks_access_policy_association: policies,
    } = addons.resource;
    expect(entries["auto-mode"].type).toBe("EC2");
    expect(policies["auto-mode"].policy_arn).toMatch(/AmazonEKSAutoNodePolicy$/);
    expect(releases["auto-mode_node-classes"]).toMatchObject({
      wait: true,
      depends_on: expect.arrayContaining(["aws_eks_access_policy_association.auto-mode"]),
    });
    expect(releases["metrics-server"].depends_on).toContain("helm_release.auto-mode_node-pools");
  });

  test("put pods in the network's subnets for pods", () => {
    const { infra, addons } = stacksOf(auto(OWN, { network: { podCidr: "100.64.0.0/16" } }));
    const { podSubnetSelectorTerms, podSecurityGroupSelectorTerms, securityGroupSelectorTerms } = classOf(addons).spec;
    const selected = Object.entries(infra.resource.aws_subnet).filter(([, { tags }]) =>
      Object.entries(podSubnetSelectorTerms[0].tags).every(([key, value]) => tags[key] === value),
    );
    expect(selected.map(([name]) => name)).toEqual([
      "cluster_network_pods_eu-west-1a",
      "cluster_network_pods_eu-west-1b",
    ]);
    expect(podSecurityGroupSelectorTerms).toEqual(securityGroupSelectorTerms);
  });

  test("go on an existing cluster, whose Pod Identity agent is not looked up", () => {
    const roomy = {
      role: "nodes",
      subnetSelectorTerms: [{ id: "subnet-0a" }],
      securityGroupSelectorTerms: [{ id: "sg-0a" }],
    };
    const workloadRoles = { app: { namespace: "app", statements: [{ actions: ["s3:GetObject"], resources: ["*"] }] } };
    const { addons } = stacksOf(
      existingEksCluster({ tags: { team: "a" }, workloadRoles, autoMode: { ...OWN, nodeClasses: { roomy } } }),
    );
    expect(classOf(addons).spec).toEqual(roomy);
    expect(addons.data.aws_eks_addon).toBeUndefined();
    expect(addons.resource.aws_eks_access_entry).toBeUndefined();
  });
});

const withPool = (work, more = {}) => auto({ ...OWN, nodePools: { work }, ...more });
const withClass = (roomy) => auto({ ...OWN, nodeClasses: { roomy } });

test.each([
  [
    "karpenter/unknown-capacity-type",
    withPool(requiring("karpenter.sh/capacity-type", "In", "ondemand")),
    withPool(requiring("karpenter.sh/capacity-type", "In", "on-demand")),
  ],
  [
    "karpenter/impossible-label-value",
    withPool(requiring(`${AUTO}/instance-memory`, "In", "8Gi")),
    withPool(requiring(`${AUTO}/instance-memory`, "In", "8192")),
  ],
  [
    "karpenter/zone-outside-network",
    withPool(requiring("topology.kubernetes.io/zone", "In", "eu-west-1c")),
    withPool(requiring("topology.kubernetes.io/zone", "In", "eu-west-1b")),
  ],
  ["karpenter/unknown-node-class", withPool(pool({}, "default"), { builtInPools: [] }), withPool(pool({}, "default"))],
  [
    "karpenter/no-matching-subnet",
    withClass({ subnetSelectorTerms: [{ tags: { tier: "x" } }] }),
    withClass({ subnetSelectorTerms: [{ id: "subnet-0a" }] }),
  ],
  [
    "karpenter/beside-auto-mode",
    eksCluster({ autoMode: {}, karpenter: {} }),
    eksCluster({ autoMode: false, karpenter: {} }),
  ],
  [
    "karpenter/beside-auto-mode",
    existingEksCluster({ autoMode: {}, karpenter: {} }),
    existingEksCluster({ autoMode: {} }),
  ],
  [
    "auto-mode/foreign-label",
    withPool(requiring("karpenter.k8s.aws/instance-category", "In", "c")),
    withPool(requiring(`${AUTO}/instance-category`, "In", "c")),
  ],
  [
    "auto-mode/foreign-label",
    withPool(requiring(`${AUTO}/instance-categroy`, "In", "c")),
    withPool(requiring(`${AUTO}/compute-type`, "In", "auto")),
  ],
  [
    "auto-mode/foreign-label",
    withPool(requiring("kubernetes.io/os", "In", "windows")),
    withPool(requiring("kubernetes.io/os", "In", "linux")),
  ],
  ["auto-mode/lifetime-too-long", withPool(pool({ expireAfter: "481h" })), withPool(pool({ expireAfter: "480h" }))],
  [
    "auto-mode/lifetime-too-long",
    withPool(pool({ expireAfter: "Never" })),
    withPool(pool({ expireAfter: "503h", terminationGracePeriod: "1h" })),
  ],
  ["auto-mode/built-in-name", auto({ nodeClasses: { default: {} } }), auto({ nodeClasses: { standard: {} } })],
  [
    "auto-mode/built-in-name",
    auto({ ...OWN, nodePools: { system: pool() } }),
    auto({ ...OWN, builtInPools: ["general-purpose"], nodePools: { system: pool() } }),
  ],
  [
    "auto-mode/pod-groups-without-subnets",
    withClass({ podSecurityGroupSelectorTerms: [{ id: "sg-0a" }] }),
    withClass({ podSubnetSelectorTerms: [{ id: "subnet-0a" }] }),
  ],
  [
    "auto-mode/no-pool",
    auto({ builtInPools: [] }),
    auto({ ...OWN, builtInPools: [] }, { addons: { "metrics-server": {} } }),
  ],
  [
    "eks/addon-may-hang",
    auto({ ...OWN, builtInPools: [] }, { eksAddons: { vendor_operator: {} } }),
    auto({ ...OWN, builtInPools: [] }, { eksAddons: { "metrics-server": {} } }),
  ],
  [
    "auto-mode/already-provided",
    auto({}, { eksAddons: { "vpc-cni": {} } }),
    eksCluster({ autoMode: {}, eksAddons: { "vpc-cni": {} } }),
  ],
  [
    "addons/built-into-auto-mode",
    auto({}, { addons: { "aws-ebs-csi-driver": {} } }),
    eksCluster({ autoMode: {}, addons: { "aws-ebs-csi-driver": {} } }),
  ],
  [
    "addons/built-into-auto-mode",
    auto({}, { addons: { "aws-load-balancer-controller": {} } }),
    auto({}, { addons: { "cert-manager": {} } }),
  ],
])("%s finds mistake %#, and passes its neighbour", (name, wrong, right) => {
  expect(rulesFiredBy(wrong)).toEqual([name]);
  expect(rulesFiredBy(right)).toEqual([]);
});

test("Karpenter's rules speak of labels as Auto Mode spells them", () => {
  const [{ message, path }] = problemsOf(fleetOf(withPool(requiring(`${AUTO}/instance-memory`, "In", "8Gi"))));
  expect(message).toContain(`${AUTO}/instance-memory`);
  expect(path).toBe("clusters.shop.autoMode.nodePools.work.template.spec.requirements[0].values[0]");
});

test("a field of Karpenter's own class is refused", () => {
  expect(rulesFiredBy(withClass({ amiSelectorTerms: [{ alias: "al2023@latest" }] }))).toEqual(["schema/unknown-key"]);
});

test("with only the system pool, add-ons tolerate its taint", () => {
  const { addons } = stacksOf(auto({ builtInPools: ["system"] }, { addons: { "metrics-server": {} } }));
  expect(valuesOf(addons, "metrics-server").tolerations).toMatchObject([{ key: "CriticalAddonsOnly" }]);
});

test("a gateway's load balancer is left to Auto Mode, with IP targets", () => {
  const { addons } = stacksOf(auto({}, { addons: { "envoy-gateway": {} } }));
  const { envoyService } = valuesOf(addons, "envoy-gateway").config.envoyGateway.envoyProxy.provider.kubernetes;
  expect(envoyService.annotations["service.beta.kubernetes.io/aws-load-balancer-nlb-target-type"]).toBe("ip");
});

test("mistakes in autoMode are named, and not taken for a misspelt false", () => {
  const fixesFor = (autoMode) => problemsOf(fleetOf(auto(autoMode))).map(({ fix }) => fix);
  expect(fixesFor(true)).toEqual(['Write "autoMode: {}" for the defaults.']);
  expect(fixesFor({ builtinPools: [], nodepools: {} })).toEqual([
    expect.stringContaining("builtInPools"),
    expect.stringContaining("nodePools"),
  ]);
});
