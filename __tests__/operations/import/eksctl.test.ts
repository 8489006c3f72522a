import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse } from "yaml";
import { withValue } from "../../../constructs/core/maps";
import { importPaths } from "../../../operations/import";
import { SourceNode } from "../../../operations/import/source-node";
import { problemsOf } from "../../support/check";
import { keelson } from "../../support/cli";
import { describeWithUpstream } from "../../support/upstream";
import { importOf, nodeClass, pool, write } from "./support";

const ROLE = "arn:aws:iam::111122223333:role";
const errorsIn = (yaml) => problemsOf(yaml).filter(({ severity }) => severity === "error");

function config(settings = {}) {
  const metadata = { name: "shop", region: "eu-west-1", version: "1.36" };
  return { apiVersion: "eksctl.io/v1alpha5", kind: "ClusterConfig", metadata, ...settings };
}
const withGroup = (group, settings = {}) => config({ managedNodeGroups: [{ name: "a", ...group }], ...settings });

/** The cluster of a file that loses nothing and passes check. */
async function clusterOf(content) {
  const { status, stdout, stderr } = await importOf(content, "--strict");
  expect(status === 0 ? errorsIn(stdout) : stderr).toEqual([]);
  return parse(stdout).clusters.shop;
}

test("eksctl's defaults are written out, and the way on is named", async () => {
  expect(await clusterOf(withGroup({}))).toEqual({
    kind: "eks",
    region: "eu-west-1",
    kubernetesVersion: "1.36",
    network: { cidr: "192.168.0.0/16", zones: ["eu-west-1a", "eu-west-1b", "eu-west-1c"] },
    logs: { types: [] },
    secretsKey: "aws-owned",
    eksAddons: { "metrics-server": {} },
    nodeGroups: { a: { instanceTypes: ["m5.large"], min: 2, max: 2, public: true, disk: { size: 80 } } },
  });
  expect((await importOf(config())).stderr).toMatch(/CloudFormation owns it[^]*existing: true/);
});

test("an unquoted version keeps its zero", async () => {
  const { stdout } = await importOf(
    "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: { name: a, region: eu-west-1, version: 1.30 }",
  );
  expect(stdout).toContain('kubernetesVersion: "1.30"');
});

test.each([
  [{ desiredCapacity: 0 }, { min: 0, max: 1 }],
  [
    { minSize: 1, desiredCapacity: 3 },
    { min: 1, max: 3, desired: 3 },
  ],
  [{ taints: { a: "b:NoSchedule" } }, { taints: [{ key: "a", value: "b", effect: "NoSchedule" }] }],
  [
    { instancesDistribution: { instanceTypes: ["c5.large"], onDemandPercentageAboveBaseCapacity: 0 } },
    { spot: true, instanceTypes: ["c5.large"] },
  ],
  [
    { instanceSelector: { vCPUs: 2, memory: "8GiB", cpuArchitecture: "arm64" } },
    { instanceTypes: expect.arrayContaining(["m7g.large"]) },
  ],
  [
    { amiFamily: "Bottlerocket", maxPodsPerNode: 58 },
    { os: "bottlerocket", userData: expect.stringMatching(/max-pods = 58\n/) },
  ],
  [
    { maxPodsPerNode: 58, preBootstrapCommands: ["echo $HOME"] },
    { userData: expect.stringMatching(/^MIME[^]*echo \$HOME[^]*maxPods: 58/) },
  ],
  [{ iam: { withAddonPolicies: { cloudWatch: true } } }, { metadataHopLimit: 2 }],
])("the group %j", async (group, expected) => {
  expect((await clusterOf(withGroup(group))).nodeGroups.a).toMatchObject(expected);
});

test("groups find their subnets on a network that exists", async () => {
  const subnets = {
    private: { "eu-west-1a": { id: "subnet-1" }, "eu-west-1b": { id: "subnet-2" } },
    public: { edge: { id: "subnet-3" } },
  };
  const managedNodeGroups = [{ name: "a" }, { name: "b", privateNetworking: true, availabilityZones: ["eu-west-1b"] }];
  expect(await clusterOf(config({ vpc: { id: "vpc-1", subnets }, managedNodeGroups }))).toMatchObject({
    network: { vpcId: "vpc-1", subnetIds: ["subnet-1", "subnet-2"] },
    nodeGroups: { a: { subnetIds: ["subnet-3"] }, b: { subnetIds: ["subnet-2"] } },
  });
});

test("SSH on private nodes opens port 22 to the VPC alone", async () => {
  const { terraform, nodeGroups } = await clusterOf(
    withGroup({ privateNetworking: true, ssh: { publicKeyName: "ops" } }),
  );
  expect(nodeGroups.a).toMatchObject({
    sshKeyName: "ops",
    securityGroupIds: [{ $terraform: "aws_security_group.ssh_a.id" }],
  });
  expect(Object.values(terraform.infra.resource.aws_vpc_security_group_ingress_rule)).toMatchObject([
    { cidr_ipv4: "192.168.0.0/16", from_port: 22 },
  ]);
});

test("roles and access keep their scope", async () => {
  const statement = {
    Effect: "Deny",
    Action: "s3:*",
    Resource: "arn:aws:s3:::a/${aws:username}",
    Condition: { Bool: { "aws:SecureTransport": false } },
  };
  const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
  const { workloadRoles, access } = await clusterOf(
    config({
      iam: { serviceAccounts: [{ metadata: { name: "web" }, attachPolicy: { Statement: [statement] } }] },
      accessConfig: {
        accessEntries: [
          {
            principalARN: `${ROLE}/dev`,
            accessPolicies: [{ policyARN, accessScope: { type: "namespace", namespaces: ["a"] } }],
          },
        ],
      },
      iamIdentityMappings: [{ arn: `${ROLE}/ops`, groups: ["system:masters"] }],
    }),
  );
  expect(workloadRoles.web).toEqual({
    namespace: "default",
    identity: "irsa",
    statements: [
      {
        effect: "Deny",
        actions: ["s3:*"],
        resources: [statement.Resource],
        conditions: { Bool: { "aws:SecureTransport": "false" } },
      },
    ],
  });
  expect(access).toEqual({
    dev: { principalArn: `${ROLE}/dev`, policy: "view", namespaces: ["a"] },
    ops: { principalArn: `${ROLE}/ops`, policy: "cluster-admin" },
  });
});

test("a username keeps the session's name for EKS to fill", async () => {
  const mapping = { arn: `${ROLE}/ops`, username: "ops:{{SessionName}}", groups: ["ops"] };
  expect((await clusterOf(config({ iamIdentityMappings: [mapping] }))).access.ops.username).toBe(mapping.username);
});

test.each(["minSize", "privateNetworking"])("a placeholder without a value for %s gets no default", async (key) => {
  const { stdout, stderr } = await importOf(withGroup({ [key]: "${WANTED}" }));
  expect([stdout, stderr]).toEqual(["", expect.stringContaining("Add --set WANTED=VALUE")]);
});

test("repair actions get the names that EKS knows", async () => {
  const nodeRepairConfig = {
    enabled: true,
    nodeRepairConfigOverrides: [{ repairAction: "Restart" }, { repairAction: "NoAction" }],
  };
  expect((await clusterOf(withGroup({ nodeRepairConfig }))).transform["nodeGroup.a"].nodeRepairConfig).toEqual({
    nodeRepairConfigOverrides: [{ repairAction: "Reboot" }, { repairAction: "NoAction" }],
  });
});

test("the plain Terraform refers to addresses that synth makes", async () => {
  const iam = {
    serviceAccounts: [{ metadata: { name: "web", labels: { a: "b" } }, wellKnownPolicies: { imageBuilder: true } }],
  };
  const group = { ssh: { allow: true }, classicLoadBalancerNames: ["web"], disableIMDSv1: false };
  const { stdout } = await importOf(withGroup(group, { iam, capabilities: [{ name: "kro", type: "KRO" }] }));
  for (const address of ["aws_eks_cluster.cluster.", "aws_eks_node_group.", "aws_iam_role.web_workload."])
    expect(stdout).toContain(address);
  const file = write("synth/fleet.yaml", stdout);
  expect(await keelson("synth", file, "--out", `${file}.out`)).toMatchObject({ status: 0 });
}, 120_000);

test("Karpenter's manifests join the cluster", async () => {
  const { karpenter } = await clusterOf([withGroup({}, { karpenter: { version: "1.14.1" } }), pool(), nodeClass()]);
  expect(karpenter).toMatchObject({ version: "1.14.1", interruptionQueue: false, nodePools: { main: pool().spec } });
});

test("a setting that nothing reads is named, and fails only with --strict", async () => {
  const content = withGroup({ ssh: { alow: true } });
  expect(await importOf(content)).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/import\/dropped\n {2}managedNodeGroups\[0\].ssh/),
  });
  expect(await importOf(content, "--strict")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("kind: eks"),
  });
});

test.each([
  ["import/unset-variable", config({ metadata: { name: "${NAME}", region: "eu-west-1" } })],
  ["import/incomplete-object", config({ metadata: { name: "a" } })],
  ["import/duplicate", [config(), config()]],
  [
    "import/unsupported-policy",
    config({ addons: [{ name: "a", attachPolicy: { Statement: [{ Effect: "Deny", NotAction: "s3:*" }] } }] }),
  ],
])("%s prints no file", async (rule, content) => {
  expect(await importOf(content)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining(`error  ${rule}\n`),
  });
});

test("a value of any type in any place gives a file or an error", async () => {
  const group = {
    ssh: { allow: true },
    taints: [{ key: "a" }],
    amiFamily: "Bottlerocket",
    bottlerocket: { settings: { a: [1] } },
    instanceSelector: { memory: "4" },
  };
  const whole = withGroup(group, {
    vpc: { subnets: { private: { a: { id: "subnet-1" } } } },
    addons: [{ name: "a", configurationValues: "a: 1", attachPolicy: { Statement: [{ Action: "a:b" }] } }],
    capabilities: [{ name: "a" }],
  });
  const paths = [...new SourceNode({ data: whole, folder: "." }).walk()].map(({ path }) => path).slice(1);
  const odd = fc.constantFrom(null, [], {}, [null], "", "__proto__", "constructor", "${A}", 0, true, { toString: 1 });
  const property = fc.asyncProperty(fc.constantFrom(...paths), odd, async (path, value) => {
    const data = withValue(whole, path, value);
    const { yaml, problems } = await importPaths([write("fuzz.json", JSON.stringify(data))]);
    expect(problems.some(({ severity }) => severity === "error")).toBe(yaml === undefined);
  });
  await fc.assert(property, {
    seed: Number(process.env.KEELSON_SEED ?? 1),
    numRuns: Number(process.env.KEELSON_RUNS ?? 150),
  });
}, 60_000);

describe("what eksctl does unasked", () => {
  const efa = { instanceType: "g5.8xlarge", efaEnabled: true, privateNetworking: true };

  test("a group with GPUs and EFA gets both device plugins, and one zone", async () => {
    const { addons, nodeGroups } = await clusterOf(withGroup(efa));
    expect(addons).toEqual({ "nvidia-device-plugin": {}, "aws-efa-device-plugin": {} });
    expect(nodeGroups.a.zones).toEqual(["eu-west-1a"]);
  });

  test("on a network that exists, a group with EFA gets one subnet", async () => {
    const subnets = { private: { "eu-west-1a": { id: "subnet-0a" }, "eu-west-1b": { id: "subnet-0b" } } };
    const { stdout } = await importOf(withGroup(efa, { vpc: { id: "vpc-01", subnets } }));
    expect(parse(stdout).clusters.shop.nodeGroups.a.subnetIds).toEqual(["subnet-0a"]);
  });

  test("Bottlerocket needs no plugin, and Neuron's is named as lost", async () => {
    const { addons } = await clusterOf(withGroup({ instanceType: "g5.xlarge", amiFamily: "Bottlerocket" }));
    expect(addons).toBeUndefined();
    const { status, stderr } = await importOf(withGroup({ instanceType: "inf2.xlarge" }), "--strict");
    expect([status, stderr]).toEqual([1, expect.stringContaining("eksctl installs the Neuron device plugin")]);
  });

  test.each([
    [true, { logs: true }],
    [false, undefined],
  ])("with privateCluster.enabled %s, the endpoints are %j", async (enabled, endpoints) => {
    const { stdout } = await importOf(config({ privateCluster: { enabled, additionalEndpointServices: ["logs"] } }));
    expect(parse(stdout).clusters.shop.network.endpoints).toEqual(endpoints);
  });

  const [namespace, name] = ["kube-system", "ebs-csi-controller-sa"];
  const wellKnownPolicies = { ebsCSIController: true };
  const account = { metadata: { namespace, name }, wellKnownPolicies };
  const association = { namespace, serviceAccountName: name, wellKnownPolicies };
  const addons = [{ name: "aws-ebs-csi-driver" }];

  test.each([
    ["irsa", withGroup({}, { addons, iam: { serviceAccounts: [account] } })],
    ["irsa", withGroup({ iam: { withAddonPolicies: { ebs: true } } }, { iam: { serviceAccounts: [account] } })],
    ["pod-identity", withGroup({}, { addons, iam: { podIdentityAssociations: [association] } })],
  ])("the role for an EKS add-on's service account is the add-on's, by %s", async (identity, file) => {
    const { eksAddons, workloadRoles } = await clusterOf(file);
    expect(workloadRoles).toBeUndefined();
    expect(eksAddons["aws-ebs-csi-driver"]).toEqual({
      identity,
      policyArns: { AmazonEBSCSIDriverPolicy: expect.stringContaining("service-role/") },
    });
  });

  test("the load balancer controller's own role takes the place of the nodes' policy", async () => {
    const metadata = { namespace, name: "aws-load-balancer-controller" };
    const iam = { serviceAccounts: [{ metadata, attachRoleARN: `${ROLE}/balancer` }] };
    const cluster = await clusterOf(withGroup({ iam: { withAddonPolicies: { albIngress: true } } }, { iam }));
    expect([cluster.addons, Object.keys(cluster.workloadRoles)]).toEqual([undefined, [metadata.name]]);
  });

  test("a role that the add-on names by its ARN is still made, without the service account", async () => {
    const { workloadRoles } = await clusterOf(
      withGroup(
        {},
        {
          addons: [{ ...addons[0], serviceAccountRoleARN: `${ROLE}/ebs` }],
          iam: { serviceAccounts: [{ ...account, roleName: "ebs" }] },
        },
      ),
    );
    expect(workloadRoles[name]).toMatchObject({ roleName: "ebs", serviceAccount: { existing: true } });
  });
});

test("--set gives numbers and switches", async () => {
  const text = JSON.stringify(withGroup({ minSize: "N", maxSize: "N", volumeSize: "N", privateNetworking: "ON" }));
  const { stdout } = await importOf(text.replace(/"(N|ON)"/g, " $${$1}"), "--set", "N=30", "--set", "ON=true");
  expect(parse(stdout).clusters.shop.nodeGroups.a).toEqual({
    instanceTypes: ["m5.large"],
    min: 30,
    max: 30,
    disk: { size: 30 },
  });
});

test("--strict fails on a result that check refuses, though nothing is lost", async () => {
  const { status, stdout, stderr } = await importOf(withGroup({ minSize: 3, maxSize: 1 }), "--strict");
  expect([status, errorsIn(stdout).length > 0]).toEqual([1, true]);
  expect(stderr).not.toContain("import/dropped");
});

describeWithUpstream("eksctl's own examples", (upstream) => {
  const folder = join(upstream, "eksctl-examples");
  const LOSE_A_SETTING = /^(05|08|12|23|33|35|36|37)-/;
  /** Those that hold a made-up value or a retired version, and where check finds it. */
  const REFUSED = {
    "13": ["workloadRoles.some-app.roleArn"],
    "15": ["nodeGroups.custom-ami.ami"],
    "17": ["permissionsBoundary", "workloadRoles.s3-reader.permissionsBoundary"],
    "29": ["karpenter.version"],
    "36": ["network.subnetIds"],
  };

  test.each(readdirSync(folder).filter((name) => name.endsWith(".yaml")))("%s", async (file) => {
    const { status, stdout } = await keelson("import", join(folder, file), "--strict", "--set", "SSO Instance ID=1234");
    expect(status).toBe(LOSE_A_SETTING.test(file) || file.slice(0, 2) in REFUSED ? 1 : 0);
    const places = errorsIn(stdout).map(({ path }) => path.replace(/^clusters\.[^.]+\./, ""));
    expect(places.sort()).toEqual(REFUSED[file.slice(0, 2)] ?? []);
  });
});
