// Seeded EKS clusters, as a fleet file has them. In many, Karpenter or an add-on has nowhere to run.
import fc from "fast-check";
import { problemsOf } from "./check";

export const [FITS, NO_CAPACITY, PENDING, NO_NODE] = [
  "fits",
  "karpenter/no-capacity",
  "karpenter/pending-replica",
  "addons/no-node",
];

/** Architecture, CPUs, MiB and pods, from EC2's DescribeInstanceTypes. */
export const INSTANCE_TYPES: Record<string, [string, number, number, number]> = {
  "t4g.small": ["arm64", 2, 2048, 11],
  "t3.medium": ["amd64", 2, 4096, 17],
  "m5.large": ["amd64", 2, 8192, 29],
  "m7g.large": ["arm64", 2, 8192, 29],
  "c6i.xlarge": ["amd64", 4, 8192, 58],
  "m7g.2xlarge": ["arm64", 8, 32_768, 58],
};
export const ZONES = ["eu-west-1a", "eu-west-1b"];

/** By add-on, its required options, and the chart values that set one Deployment's replicas and resources. */
export const ADDONS: Record<string, [object, (replicas?: number, resources?: object) => object]> = {
  "argo-cd": [{}, (replicas, resources) => ({ server: { replicas, resources } })],
  "argo-workflows": [{}, (replicas, resources) => ({ controller: { replicas, resources } })],
  "aws-ebs-csi-driver": [{}, (replicaCount, resources) => ({ controller: { replicaCount, resources } })],
  "aws-load-balancer-controller": [{}, (replicaCount, resources) => ({ replicaCount, resources })],
  "cert-manager": [{}, (replicaCount, resources) => ({ webhook: { replicaCount, resources } })],
  "envoy-gateway": [{}, (replicas, resources) => ({ deployment: { replicas, envoyGateway: { resources } } })],
  "external-dns": [{ zones: ["Z0123456789ABC"] }, (_, resources) => ({ resources })],
  "external-secrets": [{}, (replicaCount, resources) => ({ replicaCount, resources })],
  keda: [{}, (replicaCount, operator) => ({ operator: { replicaCount }, resources: { operator } })],
  "kube-prometheus-stack": [{}, (replicas, resources) => ({ grafana: { replicas, resources } })],
  "metrics-server": [{}, (replicas, resources) => ({ replicas, resources })],
  "snapshot-controller": [{}, (replicaCount, resources) => ({ controller: { replicaCount, resources } })],
  velero: [{ bucket: "example-backups" }, (_, resources) => ({ resources })],
};

const oneOf = <T>(...values: T[]) => fc.constantFrom(...values);
const inPercent = <T>(percent: number, item: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 100 - percent }, { arbitrary: item, weight: percent });

const instanceType = oneOf(...Object.keys(INSTANCE_TYPES));
const labels = inPercent(70, oneOf({ pool: "a" }, { pool: "b" }));
const taints = inPercent(
  45,
  oneOf(
    [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }],
    [{ key: "dedicated", value: "system", effect: "NoSchedule" }],
    [{ key: "dedicated", value: "batch", effect: "NoExecute" }],
    [{ key: "spare", effect: "PreferNoSchedule" }],
  ),
);

const nodeGroup = fc
  .record({
    type: instanceType,
    os: oneOf("al2023", "al2023", "al2023", "bottlerocket", "windows2022"),
    min: oneOf(0, 1, 1, 2, 2, 2, 3, 4),
    growth: oneOf(0, 2),
    zone: oneOf(...ZONES),
    spot: inPercent(20, oneOf(true)),
    labels,
    taints,
  })
  .map(({ type, min, growth, zone, ...group }) => ({
    ...group,
    instanceTypes: [group.os === "windows2022" ? "m5.large" : type],
    min,
    max: min + growth || 2,
    // Auto Scaling chooses the zone of an odd node, so an odd group is given no choice.
    zones: min % 2 === 1 ? [zone] : undefined,
  }));

const placement = {
  nodeSelector: inPercent(
    35,
    oneOf<object>(
      { pool: "a" },
      { pool: "b" },
      { "kubernetes.io/arch": "amd64" },
      { "kubernetes.io/arch": "arm64" },
      { "eks.amazonaws.com/capacityType": "ON_DEMAND" },
      { "topology.kubernetes.io/zone": ZONES[0] },
    ),
  ),
  tolerations: inPercent(
    25,
    oneOf<object[]>(
      [{ operator: "Exists" }],
      [{ key: "dedicated", operator: "Exists" }],
      [{ key: "dedicated", value: "system", effect: "NoSchedule" }],
      [{ key: "other", operator: "Exists" }],
    ),
  ),
  replicas: inPercent(35, oneOf(1, 2, 3)),
  // No multiple of these comes so near a node's size that its daemons or its kernel's share would decide.
  resources: inPercent(
    35,
    oneOf<object>(
      ...["1200m", "3", "6", "20"].map((cpu) => ({ cpu })),
      ...["2Gi", "5Gi", "12Gi", "40Gi"].map((memory) => ({ memory })),
    ).map((amounts) => ({ requests: amounts, limits: amounts })),
  ),
};

const nodePool = fc.record({ type: instanceType, labels, taints }).map(({ type, labels, taints }) => ({
  template: {
    metadata: { labels },
    spec: {
      nodeClassRef: { name: "default" },
      requirements: [{ key: "node.kubernetes.io/instance-type", operator: "In", values: [type] }],
      taints,
    },
  },
  limits: { cpu: 1000 },
}));

const karpenter = fc
  .record({ ...placement, isInValues: oneOf(false, false, true), pool: inPercent(60, nodePool) })
  .map(({ isInValues, pool, resources, ...pods }) => ({
    ...(isInValues ? { values: { ...pods, controller: { resources } } } : { ...pods, resources }),
    ...(pool && {
      nodeClasses: { default: { amiSelectorTerms: [{ alias: "al2023@latest" }] } },
      nodePools: { default: pool },
    }),
  }));

const addon = fc
  .record({ name: oneOf(...Object.keys(ADDONS)), ...placement })
  .map(({ name, replicas, resources, ...settings }) => {
    const [options, valuesOf] = ADDONS[name]!;
    return [name, { ...options, ...settings, values: (replicas || resources) && valuesOf(replicas, resources) }];
  });

const cluster = fc
  .record({
    groups: fc.array(nodeGroup, { minLength: 1, maxLength: 3 }),
    fargate: inPercent(25, fc.record({ namespace: oneOf("kube-system", "*", "web"), isAlone: fc.boolean() })),
    karpenter: inPercent(75, karpenter),
    addons: fc.uniqueArray(addon, { minLength: 1, maxLength: 2, selector: ([name]) => name }),
  })
  .map(({ groups, fargate, karpenter, addons }) => ({
    kind: "eks",
    region: "eu-west-1",
    kubernetesVersion: "1.36",
    network: { cidr: "10.0.0.0/16", zones: ZONES },
    nodeGroups: Object.fromEntries(fargate?.isAlone ? [] : groups.map((group, index) => [`group-${index}`, group])),
    fargateProfiles: fargate && { main: { selectors: [{ namespace: fargate.namespace }] } },
    karpenter,
    addons: Object.fromEntries(addons),
  }));

/** By name. JSON drops the keys that were not chosen. */
export function generateClusters(seed: number) {
  const clusters = fc.sample(cluster, { seed, numRuns: 120, unbiased: true });
  return JSON.parse(JSON.stringify(Object.fromEntries(clusters.map((one, index) => [`c${index}`, one]))));
}

/** What `check` says of each release, such as `c1 karpenter`, and the fleet with the waivers that let synth write it. */
export function checkClusters(clusters) {
  const fleet = { version: 1, clusters: structuredClone(clusters) };
  const said: Record<string, string> = {};
  for (const [name, settings] of Object.entries(fleet.clusters)) {
    // One error can hide another, so each is waived in turn.
    const seen = [];
    for (let round = 0; round < 5; round++) {
      const problems = problemsOf({ version: 1, clusters: { [name]: settings } });
      const errors = problems.filter(({ severity }) => severity === "error");
      seen.push(...problems);
      if (errors.length === 0) break;
      const waivers = errors.map(({ rule, path }) => ({ rule, path: path.split(".")[2], reason: "To see its pods." }));
      settings.waivers = [...(settings.waivers ?? []), ...waivers];
    }
    for (const release of [...(settings.karpenter ? ["karpenter"] : []), ...Object.keys(settings.addons)]) {
      const rules = seen.filter(({ path }) => path.split(".").slice(2, 4).includes(release)).map(({ rule }) => rule);
      said[`${name} ${release}`] = [NO_CAPACITY, PENDING, NO_NODE].find((rule) => rules.includes(rule)) ?? FITS;
    }
  }
  return { fleet, said };
}
