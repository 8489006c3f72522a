import { eksWith, newEksWith } from "../support/addons";
import { fleetOf, problemsOf, rulesFiredBy } from "../support/check";
import { karpenterCluster } from "../support/karpenter";
import { checkClusters, generateClusters } from "../support/scheduling-generator";
import { synthStacks, valuesOf } from "../support/synth";

const LBC = "aws-load-balancer-controller";
const stackOf = (cluster) => synthStacks(fleetOf(cluster))["shop-addons"];
const system = (more = {}) => ({ nodeGroups: { system: { instanceTypes: ["m7g.large"], min: 2, max: 3, ...more } } });

describe("the wait for Pod Identity", () => {
  const workloadRoles = { web: { namespace: "web", policyArns: { read: "arn:aws:iam::aws:policy/ReadOnlyAccess" } } };
  const releases = { web: { chart: "oci://example.com/web", version: "1.0.0" } };
  const contents = { addons: { [LBC]: {}, "cluster-autoscaler": {} }, workloadRoles, releases };

  test("stands between each association and its pods, and behind no release or other wait", () => {
    const { resource, terraform } = stackOf(karpenterCluster({}, contents as object));
    const waiters = {
      karpenter: "karpenter_controller",
      [`${LBC}_role`]: LBC,
      "cluster-autoscaler_role": "cluster-autoscaler",
      web_workload: "web",
    };
    expect(Object.keys(resource.time_sleep).sort()).toEqual(Object.keys(waiters).sort());
    for (const [wait, release] of Object.entries(waiters)) {
      expect(resource.helm_release[release].depends_on).toContain(`time_sleep.${wait}`);
    }
    expect(resource.time_sleep.karpenter.depends_on).toContain("module.karpenter");
    expect(resource.time_sleep.web_workload.triggers.association).toContain(
      "aws_eks_pod_identity_association.web_workload",
    );
    const { time_sleep: waits, aws_eks_pod_identity_association: associations, aws_iam_role: roles } = resource;
    expect(JSON.stringify([waits, associations, roles])).not.toMatch(/helm_release\.|time_sleep\./);
    expect(terraform.required_providers.time.source).toBe("hashicorp/time");
  });

  test("and its provider are left out under IRSA", () => {
    const { resource, terraform } = stackOf(karpenterCluster({}, { ...contents, identity: "irsa" } as object));
    expect([resource.time_sleep, terraform.required_providers.time]).toEqual([undefined, undefined]);
  });
});

describe("a guard's Job", () => {
  const jobOf = (cluster, guard = `${LBC}_teardown_hook`) =>
    valuesOf(stackOf(cluster), guard).objects.find(({ kind }) => kind === "Job");
  const taint = { key: "dedicated", value: "system", effect: "NoSchedule" };

  test("may run on Karpenter's nodes, beside the load balancer controller", () => {
    const nodeSelector = { "karpenter.sh/capacity-type": "spot" };
    const { spec } = jobOf(karpenterCluster({}, { addons: { [LBC]: { nodeSelector } } } as object)).spec.template;
    expect(spec.nodeSelector).toMatchObject(nodeSelector);
    expect(spec).not.toHaveProperty("affinity");
  });

  test("tolerates a tainted system group, as the controller does", () => {
    const job = jobOf(newEksWith({ [LBC]: {} }, system({ taints: [taint] }) as object));
    expect(job.spec.template.spec.tolerations).toContainEqual(expect.objectContaining(taint));
  });

  test.each([`${LBC}_teardown_hook`, "karpenter_teardown_hook"])(
    "of %s follows the chart's values on an existing cluster",
    (guard) => {
      const values = { tolerations: [taint], nodeSelector: { role: "system" } };
      const { spec } = jobOf(eksWith({ [LBC]: { values } }, { karpenter: { values } }), guard).spec.template;
      expect(spec.tolerations).toEqual([{ key: "CriticalAddonsOnly", operator: "Exists" }, taint]);
      expect(spec.nodeSelector).toMatchObject(values.nodeSelector);
    },
  );

  test("follows the controller to a Fargate profile, and its release stays where it was", () => {
    const selectors = [{ namespace: "ingress" }, { namespace: "kube-system", labels: { "k8s-app": "kube-dns" } }];
    const cluster = newEksWith({ [LBC]: { namespace: "ingress" } }, {
      nodeGroups: {},
      fargateProfiles: { all: { selectors } },
    } as object);
    expect(jobOf(cluster).metadata.namespace).toBe("ingress");
    expect(stackOf(cluster).resource.helm_release[`${LBC}_teardown_hook`].namespace).toBe("kube-system");
  });
});

describe("check agrees with kube-scheduler", () => {
  const EBS = "aws-ebs-csi-driver";
  const needing = (cpu) => ({ resources: { requests: { cpu } } });

  test("on the verdicts that the real one gave for 120 generated clusters", () => {
    expect(checkClusters(generateClusters(1)).said).toEqual(require("../support/scheduling-verdicts.json"));
  });

  test("that the EBS controller's sidecars request what it does, unless they have requests of their own", () => {
    const fired = (sidecars) =>
      rulesFiredBy(newEksWith({ [EBS]: { values: { controller: needing("600m"), sidecars } } }));
    expect(fired({})).toContain("addons/no-node");
    expect(fired({ attacher: needing("10m") })).not.toContain("addons/no-node");
  });

  test("that the EBS controller tolerates what its chart does", () => {
    const large = { instanceTypes: ["m7g.4xlarge"], min: 1, max: 1, taints: [{ key: "a", effect: "NoExecute" }] };
    const nodeGroups = { ...system().nodeGroups, large };
    const cluster = newEksWith({ [EBS]: { values: { controller: needing("1") } } }, { nodeGroups } as object);
    expect(rulesFiredBy(cluster)).not.toContain("addons/no-node");
  });

  test("that a Fargate node has no label of a node group", () => {
    const fargateProfiles = { all: { selectors: [{ namespace: "kube-system" }] } };
    const fired = (nodeSelector) => rulesFiredBy(karpenterCluster({ nodeSelector }, { fargateProfiles } as object));
    expect(fired({ "eks.amazonaws.com/capacityType": "ON_DEMAND" })).toContain("karpenter/no-capacity");
    expect(fired({ "eks.amazonaws.com/compute-type": "fargate" })).toEqual([]);
  });

  test.each([
    [2, 2, ["karpenter/no-capacity"]],
    [2, 4, ["karpenter/pending-replica"]],
    [4, 4, []],
  ])("that one zone of two has half of a group of %d to %d nodes", (min, max, rules) => {
    const karpenter = { nodeSelector: { "topology.kubernetes.io/zone": "eu-west-1a" } };
    expect(rulesFiredBy(newEksWith({}, { ...system({ min, max }), karpenter } as object))).toEqual(rules);
  });
});

describe("selecting a node group by its key", () => {
  const LABEL = "eks.amazonaws.com/nodegroup";
  const nodeSelector = { [LABEL]: "system" };
  const term = (...values) => ({ matchExpressions: [{ key: LABEL, operator: "In", values }] });
  const affinity = (...nodeSelectorTerms) => ({
    values: { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } },
  });
  const web = { chart: "oci://example.com/web", version: "1.0.0" };
  const found = (karpenter, contents, group = {}) =>
    problemsOf(fleetOf(karpenterCluster(karpenter, { ...system(group), ...contents })));

  test.each([
    ["karpenter", "karpenter.nodeSelector", { nodeSelector }, {}],
    ["karpenter", "karpenter.values.affinity", affinity(term("system")), {}],
    ["addons", "addons.metrics-server.nodeSelector", {}, { addons: { "metrics-server": { nodeSelector } } }],
    ["addons", "addons.metrics-server.values.affinity", {}, { addons: { "metrics-server": affinity(term("system")) } }],
    [
      "addons",
      "releases.web.values.api.nodeSelector",
      {},
      { releases: { web: { ...web, values: { api: { nodeSelector } } } } },
    ],
  ])("is refused as %s/node-group-name at %s, unless that is the group's name", (area, path, karpenter, contents) => {
    expect(found(karpenter, contents)).toMatchObject([
      { rule: `${area}/node-group-name`, path: expect.stringContaining(path) },
    ]);
    expect(found(karpenter, contents, { name: "system" }).filter(({ rule }) => /node-group-name$/.test(rule))).toEqual(
      [],
    );
  });

  test("passes when another term or value may match", () => {
    const nodeGroups = { ...system().nodeGroups, other: system({ name: "theirs" }).nodeGroups.system };
    expect(found(affinity(term("system"), term("theirs")), { nodeGroups })).toEqual([]);
    expect(found(affinity(term("system", "theirs")), { nodeGroups })).toEqual([]);
  });
});

test.each([
  ["aws-efs-csi-driver", undefined],
  ["aws-neuron-device-plugin", undefined],
  ["trust-manager", undefined],
  ["sealed-secrets", undefined],
  ["aws-esb-csi-driver", "aws-ebs-csi-driver"],
  ["aws-ebs-csi-drivr", "aws-ebs-csi-driver"],
  ["aws-loadbalancer-controller", "aws-load-balancer-controller"],
  ["argocd", "argo-cd"],
])("the add-on %s is taken for %s", (name, meant) => {
  const [problem] = problemsOf(fleetOf(eksWith({ [name]: {} })));
  expect(/^Did you mean "(.*)"/.exec(problem!.fix)?.[1]).toBe(meant);
});
