import { catalogue } from "../../constructs/addons";
import { MASK } from "../../constructs/core/masking";
import { problemsOf } from "../support/check";
import { keelson } from "../support/cli";
import { scratchFile } from "../support/synth";

const pool = (
  requirements = [{ key: "kubernetes.io/arch", operator: "In", values: ["amd64", "arm64"] }],
  rest = {},
) => ({
  template: { spec: { nodeClassRef: { name: "default" }, requirements } },
  limits: { cpu: 100 },
  ...rest,
});

const base = {
  kind: "eks",
  region: "eu-west-1",
  kubernetesVersion: "1.36",
  network: { cidr: "10.0.0.0/16", zones: ["eu-west-1a", "eu-west-1b"] },
  nodeGroups: { system: { instanceTypes: ["m6i.large"], min: 2, max: 3 } },
  karpenter: {
    nodeClasses: { default: { amiSelectorTerms: [{ alias: "al2023@v20261201" }] } },
    nodePools: { main: pool() },
  },
  addons: { "aws-ebs-csi-driver": {} },
};

function fleet(dev, prd, rest = {}) {
  const clusters = { dev: { extends: "base", ...dev }, prd: { extends: "base", ...prd }, lab: { extends: "base" } };
  return { version: 1, profiles: { base }, clusters, ...rest };
}

const parity = (data, ...flags) => keelson("parity", scratchFile(JSON.stringify(data)), "dev", "prd", ...flags);

async function differences(dev, prd, rest = {}) {
  const { stdout, stderr, status } = await parity(fleet(dev, prd, rest), "--format", "json");
  expect({ stderr, status }).toEqual({ stderr: "", status: 0 });
  return JSON.parse(stdout).differences;
}

const withValues = (values) => ({ addons: { "aws-ebs-csi-driver": { values } } });

test("two clusters of one profile do not differ", async () => {
  expect(await differences({}, {})).toEqual([]);
});

test("lists one difference for each setting, and one for an add-on that only one cluster has", async () => {
  const found = await differences({}, { nodeGroups: { system: { max: 30 } }, addons: { "metrics-server": {} } });
  expect(found).toHaveLength(2);
  expect(found).toContainEqual({ path: "nodeGroups.system.max", a: 3, b: 30 });
  expect(found).toContainEqual({ path: "addons.metrics-server", a: null, b: expect.any(Object) });
});

test("lists nothing for what follows from a setting", async () => {
  const found = await differences({}, { identity: "irsa", nodeGroups: { system: { min: 3 } } });
  expect(found.map(({ path }) => path).sort()).toEqual(["identity", "nodeGroups.system.min"]);
});

test("a default that one cluster spells out is no difference", async () => {
  const { version } = catalogue["aws-ebs-csi-driver"].chart;
  const spelt = {
    existing: false,
    nodeGroups: { system: { desired: 2, spot: false } },
    addons: { "aws-ebs-csi-driver": { version, namespace: "kube-system", delivery: "helm", identity: "pod-identity" } },
    karpenter: {
      identity: "pod-identity",
      nodePools: { main: { template: { spec: { nodeClassRef: { kind: "EC2NodeClass" } } } } },
    },
  };
  expect(await differences(spelt, {})).toEqual([]);
});

test("shows the pinned version beside one that is overridden", async () => {
  expect(await differences({}, { addons: { "aws-ebs-csi-driver": { version: "2.60.0" } } })).toEqual([
    { path: "addons.aws-ebs-csi-driver.version", a: catalogue["aws-ebs-csi-driver"].chart.version, b: "2.60.0" },
  ]);
});

test("each cluster's own name, in a key or a value, is no difference; another word is", async () => {
  const tags = (name, team) => ({ tags: { Name: `${name}-node`, [`owner/${name}`]: "yes", fixed: "dev", team } });
  expect(await differences(tags("dev", "devices"), tags("prd", "prdices"))).toEqual([
    { path: "tags.team", a: "devices", b: "prdices" },
  ]);
});

test("a cluster's own name is its key, and also its name in the cloud", async () => {
  const named = (key, name) => ({ name, tags: { env: key, logs: { $join: ["logs-", { $cluster: "name" }] } } });
  expect(await differences(named("dev", "shop-1"), named("prd", "shop-2"))).toEqual([]);
});

test("pairs requirements by key, whatever their order", async () => {
  const arch = (...values) => ({ key: "kubernetes.io/arch", operator: "In", values });
  const capacity = (...values) => ({ key: "karpenter.sh/capacity-type", operator: "In", values });
  const pools = (...requirements) => ({ karpenter: { nodePools: { main: pool(requirements) } } });
  expect(
    await differences(
      pools(arch("amd64", "arm64"), capacity("spot")),
      pools(capacity("on-demand"), arch("arm64", "amd64")),
    ),
  ).toEqual([{ path: "karpenter.nodePools.main.template.spec.requirements[1].values", a: ["spot"], b: ["on-demand"] }]);
});

test("lists each chart value, masks secrets, and names variables", async () => {
  const controller = { replicaCount: { $variable: "replicas" }, env: [{ name: "API_TOKEN", value: "hunter2" }] };
  const found = await differences({}, withValues({ controller }), { variables: { replicas: { type: "number" } } });
  expect(found).toEqual([
    { path: "addons.aws-ebs-csi-driver.values.controller.replicaCount", a: null, b: { $variable: "replicas" } },
    { path: "addons.aws-ebs-csi-driver.values.controller.env", a: null, b: [{ name: "API_TOKEN", value: MASK }] },
  ]);
});

test("a secret that differs is listed, and not shown", async () => {
  const env = (value) => withValues({ controller: { env: [{ name: "API_TOKEN", value }] } });
  expect(await differences(env("one"), env("two"))).toEqual([
    { path: "addons.aws-ebs-csi-driver.values.controller.env[0].value", a: MASK, b: MASK },
  ]);
});

describe("--strict", () => {
  const declaring = (...intended) =>
    fleet(
      {},
      { nodeGroups: { system: { max: 30 } } },
      { parity: { intended: intended.map((one) => ({ reason: "Load.", ...one })) } },
    );

  test.each([
    [{ path: "nodeGroups.system.max" }, 0],
    [{ path: "nodeGroups" }, 0],
    [{ path: "nodeGroups.*.max" }, 0],
    [{ path: 'nodeGroups["sys*"]' }, 0],
    [{ path: "nodeGroups", clusters: ["prd"] }, 0],
    [{ path: "nodeGroups", clusters: ["prd", "dev"] }, 0],
    [{ path: "nodeGroups", clusters: ["prd", "lab"] }, 1],
    [{ path: "nodeGroups.*.min" }, 1],
    [{ path: "nodeGroup" }, 1],
  ])("with %j declared, exits with %i", async (declared, status) => {
    expect((await parity(declaring(declared), "--strict")).status).toBe(status);
  });

  test("prints the reason, and a declaration that is of no use", async () => {
    const { stdout, stderr } = await parity(
      declaring({ path: "nodeGroups" }, { path: "region", clusters: ["dev", "prd"] }),
    );
    expect(stdout).toBe("nodeGroups.system.max  intended: Load.\n  dev  3\n  prd  30\n\n");
    expect(stderr).toContain("1 difference, 0 not declared");
    expect(stderr).toContain('declares "region", where dev and prd do not differ');
  });

  test("check warns of a declaration for a cluster that is not there", () => {
    const rules = (name) => problemsOf(declaring({ path: "region", clusters: [name] })).map(({ rule }) => rule);
    expect(rules("prod")).toContain("parity/unknown-cluster");
    expect(rules("prd")).not.toContain("parity/unknown-cluster");
  });
});

test("refuses an unknown cluster, and a context without --live", async () => {
  const file = scratchFile(JSON.stringify(fleet({}, {})));
  expect(await keelson("parity", file, "dev", "prod")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Did you mean "prd"?'),
  });
  expect((await keelson("parity", file, "dev", "prd", "--context-a", "dev")).status).toBe(2);
});
