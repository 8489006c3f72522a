import { fleetOf, rulesFiredBy } from "../../../support/check";
import { ancestorsOf, eksCluster, ROLE } from "../../../support/eks";
import { documentOf, synthStacks } from "../../../support/synth";

const POLICY = "arn:aws:iam::111122223333:policy";
const EFS = "aws-efs-csi-driver";
const statements = [{ actions: ["s3:GetObject"], resources: ["arn:aws:s3:::data/*"] }];
const fargateProfiles = { pods: { selectors: [{ namespace: "kube-system" }] } };

const infra = (changes) => synthStacks(fleetOf(eksCluster(changes)))["shop-infra"];
const policiesOf = (json, role) =>
  Object.values(json.resource.aws_iam_role_policy_attachment)
    .filter((attachment) => attachment.role === `\${aws_iam_role.${role}.name}`)
    .map((attachment) => attachment.policy_arn.replace(/.*:policy\//, ""))
    .sort();

describe("the cluster's roles", () => {
  test("one boundary reaches every role in both stacks, and a role's own wins", () => {
    const stacks = synthStacks(
      fleetOf(
        eksCluster({
          permissionsBoundary: `${POLICY}/all`,
          fargateProfiles,
          eksAddons: { [EFS]: {} },
          karpenter: {},
          addons: { "aws-load-balancer-controller": {} },
          workloadRoles: { own: { namespace: "a", statements, permissionsBoundary: `${POLICY}/own` } },
        }),
      ),
    );
    const boundaries = Object.values(stacks).flatMap((json) =>
      Object.values(json.resource.aws_iam_role).map((role) => role.permissions_boundary),
    );
    expect(boundaries.sort()).toEqual([...Array(5).fill(`${POLICY}/all`), `${POLICY}/own`]);
    expect(stacks["shop-addons"].module.karpenter).toMatchObject({
      iam_role_permissions_boundary_arn: `${POLICY}/all`,
      node_iam_role_permissions_boundary: `${POLICY}/all`,
    });
  });

  test("an existing cluster role is used and not made", () => {
    const { resource } = infra({ clusterRoleArn: `${ROLE}/eks` });
    expect(resource.aws_eks_cluster.cluster.role_arn).toBe(`${ROLE}/eks`);
    expect(Object.keys(resource.aws_iam_role)).toEqual(["cluster_compute_nodes"]);
  });

  test("names and more policies reach their roles", () => {
    const json = infra({
      clusterRoleName: "control",
      nodeRoleName: "nodes",
      clusterPolicies: { a: `${POLICY}/a` },
      fargatePolicies: { logs: `${POLICY}/logs` },
      fargateProfiles,
    });
    const { aws_iam_role: roles } = json.resource;
    expect([roles["cluster_control-plane"].name, roles.cluster_compute_nodes.name]).toEqual(["control", "nodes"]);
    expect(policiesOf(json, "cluster_control-plane")).toEqual(["AmazonEKSClusterPolicy", "a"]);
    expect(policiesOf(json, "cluster_compute_fargate")).toContain("logs");
  });

  test("security groups for pods give the control plane the policy that attaches their interfaces", () => {
    const withPodEni = (value) =>
      infra({ eksAddons: { "vpc-cni": { configuration: { env: { ENABLE_POD_ENI: value } } } } });
    expect(policiesOf(withPodEni("true"), "cluster_control-plane")).toContain("AmazonEKSVPCResourceController");
    expect(policiesOf(withPodEni("false"), "cluster_control-plane")).toEqual(["AmazonEKSClusterPolicy"]);
  });
});

test("identity providers come after the nodes, one at a time", () => {
  const provider = { issuerUrl: "https://id.example.com", clientId: "kube" };
  const json = infra({ authenticationMode: "API_AND_CONFIG_MAP", identityProviders: { a: provider, b: provider } });
  expect(json.resource.aws_eks_cluster.cluster.access_config.authentication_mode).toBe("API_AND_CONFIG_MAP");
  expect(ancestorsOf(json, "aws_eks_identity_provider_config.cluster_b")).toEqual(
    expect.arrayContaining([
      "aws_eks_identity_provider_config.cluster_a",
      "aws_eks_node_group.cluster_compute_group_main",
    ]),
  );
});

test("a node's access entry sets no groups, and an entry may have several policies", () => {
  const policyArns = ["arn:aws:eks::aws:cluster-access-policy/AmazonEMRJobPolicy"];
  const { resource } = infra({
    access: {
      nodes: { principalArn: `${ROLE}/nodes`, type: "EC2_WINDOWS" },
      jobs: { principalArn: `${ROLE}/jobs`, policy: "view", policyArns },
    },
  });
  const { type, kubernetes_groups } = resource.aws_eks_access_entry.cluster_access_entry_nodes;
  expect([type, kubernetes_groups]).toEqual(["EC2_WINDOWS", undefined]);
  expect(Object.keys(resource.aws_eks_access_policy_association).filter((name) => name.includes("jobs"))).toEqual([
    "cluster_access_entry_jobs",
    "cluster_access_entry_jobs_AmazonEMRJobPolicy",
  ]);
});

describe("an EKS add-on", () => {
  const role = `cluster_compute_${EFS}-addon`;
  const efs = (settings, changes = {}) => {
    const json = infra({ eksAddons: { [EFS]: settings }, ...changes });
    const trust = json.resource.aws_iam_role[role]?.assume_role_policy;
    const addon = json.resource.aws_eks_addon[`cluster_compute_${EFS}`];
    return { json, addon, trust: trust && JSON.stringify(documentOf(json, trust)) };
  };

  test("gets a role by Pod Identity unasked, with its policy attached first", () => {
    const { json, addon, trust } = efs({});
    expect(addon.pod_identity_association).toEqual([
      { service_account: "efs-csi-controller-sa", role_arn: `\${aws_iam_role.${role}.arn}` },
    ]);
    expect(trust).toContain('"aws:RequestTag/kubernetes-service-account":"efs-csi-controller-sa"');
    expect(policiesOf(json, role)).toEqual(["service-role/AmazonEFSCSIDriverPolicy"]);
    expect(addon.depends_on).toContain(`aws_iam_role_policy_attachment.${role}_AmazonEFSCSIDriverPolicy`);
  });

  test.each([{ identity: "irsa" }, { fargateProfiles }])("uses IRSA on a cluster with %j", (changes) => {
    const { addon, trust } = efs({}, changes);
    expect([addon.service_account_role_arn, addon.pod_identity_association]).toEqual([
      `\${aws_iam_role.${role}.arn}`,
      undefined,
    ]);
    expect(trust).toContain("system:serviceaccount:kube-system:efs-csi-controller-sa");
  });

  test("gets no role beside an existing one or with none, and its own policies replace AWS's", () => {
    expect(efs({ roleArn: `${ROLE}/efs` })).toMatchObject({
      trust: undefined,
      addon: { service_account_role_arn: `${ROLE}/efs` },
    });
    expect(efs({ identity: "none" }).trust).toBeUndefined();
    expect(policiesOf(efs({ policyArns: { own: `${POLICY}/own` } }).json, role)).toEqual(["own"]);
  });

  test("follows the cluster's version through a data source", () => {
    const { json, addon } = efs({ version: "latest" }, { kubernetesVersion: "1.36" });
    expect(addon.addon_version).toBe(`\${data.aws_eks_addon_version.cluster_compute_${EFS}.version}`);
    expect(json.data.aws_eks_addon_version[`cluster_compute_${EFS}`]).toMatchObject({
      kubernetes_version: "1.36",
      most_recent: true,
    });
  });

  test("that every cluster has can be left out", () => {
    const { resource } = infra({ eksAddons: { "vpc-cni": false, "kube-proxy": false } });
    expect(Object.values(resource.aws_eks_addon).map((addon) => addon.addon_name)).toEqual([
      "coredns",
      "eks-pod-identity-agent",
    ]);
  });
});

const addons = (eksAddons, changes = {}) => ({ eksAddons, ...changes });
const cni = (configuration) => addons({ "vpc-cni": { configuration } });
const serviceAccount = { namespace: "a", name: "b" };
const certManager = { addons: { "cert-manager": {} } };

// The rule, changes that break it, and the nearest that do not.
// prettier-ignore
const CASES: [string, object, object][] = [
  ["unused-role-setting", addons({ [EFS]: { roleArn: `${ROLE}/a`, statements } }), addons({ [EFS]: { statements } })],
  ["unusable-addon-role", addons({ vendor_agent: { statements } }), addons({ vendor_agent: { statements, serviceAccount } })],
  ["unusable-addon-role", addons({ [EFS]: {}, "eks-pod-identity-agent": false }), addons({ [EFS]: { identity: "irsa" }, "eks-pod-identity-agent": false })],
  ["invalid-addon-configuration", cni({ env: { WARM_IP_TARGET: 1 } }), cni({ env: { WARM_IP_TARGET: "1" } })],
  ["invalid-addon-configuration", cni({ enableNetworkPolicy: true }), cni({ enableNetworkPolicy: "true" })],
  ["addon-version-skew", addons({ "kube-proxy": { version: "v1.37.0-eksbuild.2" } }), addons({ "kube-proxy": { version: "v1.35.0-eksbuild.2" } })],
  ["addon-in-wrong-stack", addons({ adot: {} }, certManager), addons({ adot: { stack: "addons" } }, certManager)],
  ["addon-in-wrong-stack", addons({ "kube-proxy": { stack: "addons" } }), addons({ "kube-proxy": {} })],
  ["nodes-without-cni", addons({ "vpc-cni": false }), addons({ "kube-proxy": false })],
  ["invalid-access", { access: { a: { principalArn: `${ROLE}/a`, type: "EC2_LINUX", policy: "view" } } }, { access: { a: { principalArn: `${ROLE}/a`, type: "EC2", policy: "view" } } }],
  ["foreign-arn", { accountId: "444455556666", permissionsBoundary: `${POLICY}/a` }, { accountId: "111122223333", permissionsBoundary: `${POLICY}/a` }],
];

test.each(CASES)("eks/%s refuses %j", (rule, broken, valid) => {
  const fired = (changes) => rulesFiredBy(eksCluster({ kubernetesVersion: "1.36", ...changes }));
  expect(fired(broken)).toEqual([`eks/${rule}`]);
  expect(fired(valid)).toEqual([]);
});
