import { EksCluster } from "../../../constructs/exports/aws";
import { diffStacks } from "../../../operations/diff/stacks";
import { fleetOf } from "../../support/check";
import { eksCluster, ROLE, withGroup } from "../../support/eks";
import { gkeCluster } from "../../support/gke";
import { synthStack, synthStacks, testStack } from "../../support/synth";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";

const stacksOf = (cluster) => new Map(Object.entries(synthStacks(fleetOf(cluster))));
const between = (before, after) => diffStacks(stacksOf(before), stacksOf(after));
const failuresOf = (changes) => changes.flatMap(({ fails }) => fails ?? []).join("\n");
const effectsOf = (changes) => [...new Set(changes.map(({ effect }) => effect))].sort();

const gke = (settings = {}) => gkeCluster({ deletionProtection: false, ...settings });
const n1 = (pool = {}) => gke({ pool: { machineType: "n1-standard-4", ...pool } });
const entry = (more = {}) => eksCluster({ access: { ci: { principalArn: `${ROLE}/ci`, policy: "view", ...more } } });

describe("removing a key whose setting stays", () => {
  test.each([
    ["autoMode: false", eksCluster({ autoMode: {} }), eksCluster()],
    ["zonalShift: false", eksCluster({ zonalShift: true }), eksCluster()],
    ["eksAddons.coredns", eksCluster({ eksAddons: { coredns: { configuration: { replicaCount: 3 } } } }), eksCluster()],
    ["eksAddons.vpc-cni", eksCluster({ prefixDelegation: true }), eksCluster()],
    ["throughput: 125", withGroup({ volumes: { xvdc: { throughput: 500 } } }), withGroup({ volumes: { xvdc: {} } })],
    ['"username" back', entry({ username: "ci" }), entry()],
    ["features.backup: false", gke({ features: { backup: true } }), gke()],
    ["autoProvisioning: false", gke({ autoProvisioning: { limits: { cpu: 99, memoryGb: 99 } } }), gke()],
    ["authorizedNetworks: [0.0.0.0/0]", gke({ authorizedNetworks: ["203.0.113.0/24"] }), gke()],
    ["[WORKLOADS]", gke({ logging: { components: [] } }), gke()],
    ["[WORKLOADS]", gke({ logging: { components: ["WORKLOADS", "KCP_HPA"] } }), gke()],
    ["securityGroup: ''", gke({ googleGroups: "gke-security-groups@example.com" }), gke()],
    ["its own zone alone", gke({ zones: ["asia-east1-a", "asia-east1-b", "asia-east1-c"] }), gke()],
    ["kubelet: {}", n1({ kubelet: { podPidsLimit: 4096 } }), n1()],
    ['"gpu" off', n1({ gpu: { type: "nvidia-tesla-t4" } }), n1()],
    ['"localSsds" off', n1({ localSsds: 1 }), n1()],
  ])("fails, and names %s", (words, before, after) => {
    const changes = between(before, after).filter(({ type }) => !type.startsWith("aws_iam"));
    expect(failuresOf(changes)).toContain(words);
    expect(effectsOf(changes)).toEqual(["update"]);
  });

  test.each([
    ["autoMode: false", eksCluster({ autoMode: false }), eksCluster()],
    ["zonalShift: false", eksCluster({ zonalShift: false }), eksCluster()],
    ["an empty configuration", eksCluster({ eksAddons: { coredns: { configuration: {} } } }), eksCluster()],
    ["iops: 3000", withGroup({ disk: { iops: 3000 } }), eksCluster()],
    ["an open allow-list", gke({ authorizedNetworks: ["0.0.0.0/0"] }), gke()],
    ["the default logs", gke({ logging: { components: ["WORKLOADS"] } }), gke()],
    ["secretsKey: aws-owned", eksCluster({ secretsKey: "aws-owned" }), eksCluster()],
    ["maxPodsPerNode: 110", n1({ maxPodsPerNode: 110 }), n1()],
    ["gpu, from a pool that is replaced anyway", n1({ gpu: { type: "nvidia-tesla-t4" } }), n1({ spot: true })],
  ])("passes for %s", (_, before, after) => {
    expect(failuresOf(between(before, after))).toBe("");
  });

  test("is a risk where the cloud would have chosen some value", () => {
    const changes = between(eksCluster({ serviceCidr: "172.16.0.0/20" }), eksCluster());
    expect(changes).toMatchObject([{ effect: "update", risk: expect.stringContaining("keeps the old value") }]);
  });

  test("is not guarded where an app sets the attribute on the resource", () => {
    const lifecycleOf = (edit) => {
      const stack = testStack();
      new AwsProvider(stack, "aws");
      const { kind, ...settings } = eksCluster();
      edit(new EksCluster(stack, "cluster", { ...settings, name: "shop" }).cluster);
      return JSON.stringify(synthStack(stack).resource.aws_eks_cluster.cluster.lifecycle);
    };
    expect(lifecycleOf(() => undefined)).toContain("zonal_shift_config");
    expect(lifecycleOf((cluster) => cluster.putZonalShiftConfig({ enabled: true }))).not.toContain("zonal_shift");
  });
});

describe("a launch template edit", () => {
  const release = { releaseVersion: "1.36.1-20260601" };
  const ofGroup = (before, after) =>
    between(withGroup(before), withGroup(after)).filter(({ type }) => type === "aws_eks_node_group");
  const edited = (group) => ofGroup(group, { ...group, disk: { size: 60 } });

  test("rolls a group that pins nothing, and replaces one with a pinned image", () => {
    expect(effectsOf(edited({}))).toEqual(["rolls-nodes"]);
    expect(effectsOf(edited({ kubernetesVersion: "1.36" }))).toEqual(["rolls-nodes"]);
    expect(effectsOf(edited(release))).toContain("replace");
    expect(failuresOf(edited(release))).toBe("");
  });

  test("fails on a pinned group that cannot be replaced", () => {
    const own = (version) => ({ ...release, launchTemplate: { id: "lt-0a", version } });
    for (const changes of [
      edited({ kubernetesVersion: "1.35" }),
      edited({ ...release, name: "main" }),
      ofGroup(own(1), own(2)),
    ]) {
      expect(failuresOf(changes)).toContain("aws eks update-nodegroup-version");
      expect(effectsOf(changes)).toEqual(["update"]);
    }
  });

  test("rolls the group when the pin goes too, with no risk", () => {
    const changes = ofGroup({ kubernetesVersion: "1.35" }, { disk: { size: 60 } });
    expect(effectsOf(changes)).toEqual(["rolls-nodes"]);
  });
});
