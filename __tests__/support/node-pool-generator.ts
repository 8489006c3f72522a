// Seeded NodePool and EC2NodeClass specs: mostly valid ones, and the same with a slip or two.
import fc from "fast-check";
import { requirement } from "./node-pools";

const oneOf = (...values: unknown[]) => fc.constantFrom(...values);
const some = (item, maxLength = 3) =>
  fc.uniqueArray(item, { minLength: 1, maxLength, selector: (one) => JSON.stringify(one) });
const map = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
const rarely = (item) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, item);
const words = (text: string) => text.trim().split(/\s+/);

const requirements = [
  ...["arch In amd64,arm64", "os In linux", "capacity In spot,on-demand 2", "zone NotIn eu-west-1a", "cpu Gt 2"],
  ...["category In c,m,r 2", "memory Lt 65536", "family Exists  5", "gpu-name DoesNotExist", "generation Gte 5"],
  ...["example.com/team In a,b", "tenancy In default", "node.kubernetes.io/role In a", "type NotIn m5.large"],
].map(requirement);

const budgets = [
  { nodes: "10%" },
  { nodes: "5", reasons: ["Empty", "Drifted"] },
  { nodes: "0", schedule: "0 9 * * mon-fri", duration: "8h" },
  { nodes: "0", schedule: "@daily", duration: "1h30m", reasons: ["Underutilized"] },
];

const pool = map(
  {
    template: map(
      {
        spec: map(
          { nodeClassRef: oneOf({ name: "default" }), requirements: some(oneOf(...requirements), 4) },
          {
            taints: oneOf([
              { key: "a.com/gpu", value: "true", effect: "NoSchedule", timeAdded: "2026-01-31T12:00:00Z" },
            ]),
            startupTaints: oneOf([{ key: "cni", effect: "NoExecute" }]),
            expireAfter: oneOf("720h", "Never", "1h30m"),
            terminationGracePeriod: oneOf("48h"),
          },
        ),
      },
      {
        metadata: map(
          {},
          { labels: oneOf({ team: "a", "example.com/b": "" }), annotations: oneOf({ "a.com/b": "c d" }) },
        ),
      },
    ),
  },
  {
    disruption: map(
      {},
      {
        consolidationPolicy: oneOf("WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"),
        consolidateAfter: oneOf("0s", "Never"),
        budgets: some(oneOf(...budgets)),
      },
    ),
    limits: oneOf({ cpu: 1000, memory: "1000Gi" }, { nodes: 10 }, { cpu: 100.5 }),
    weight: rarely(oneOf(1, 100)),
    replicas: rarely(oneOf(0, 3)),
  },
);

const tags = { "karpenter.sh/discovery": "shop" };
const FAMILIES = words("AL2 AL2023 Bottlerocket Custom Windows2019 Windows2022 Windows2025");
const ALIASES = words(
  "al2@latest al2023@v20261201 bottlerocket@v1.30.0 windows2019@latest windows2022@latest windows2025@latest",
);
const card = (networkCardIndex, deviceIndex, interfaceType) => ({ networkCardIndex, deviceIndex, interfaceType });

const images = fc.oneof(
  map({ amiSelectorTerms: oneOf(...ALIASES.map((alias) => [{ alias }])) }, { amiFamily: rarely(oneOf(...FAMILIES)) }),
  map({
    amiFamily: oneOf(...FAMILIES),
    amiSelectorTerms: some(oneOf({ id: "ami-1" }, { name: "a-*", owner: "self" }, { tags }, { ssmParameter: "/a" })),
  }),
);

const classSettings = map(
  {},
  {
    subnetSelectorTerms: some(oneOf({ id: "subnet-1" }, { tags })),
    securityGroupSelectorTerms: some(oneOf({ id: "sg-1" }, { name: "a" }, { tags })),
    capacityReservationSelectorTerms: rarely(
      some(oneOf({ id: "cr-1" }, { tags, ownerID: "011122223333" }, { instanceMatchCriteria: "open" })),
    ),
    placementGroupSelector: rarely(oneOf({ name: "a" }, { id: "pg-1" })),
    role: rarely(oneOf("nodes")),
    instanceProfile: rarely(oneOf("nodes")),
    tags: oneOf({ team: "a" }),
    kubelet: oneOf(
      { maxPods: 110, clusterDNS: ["10.0.0.10"], systemReserved: { cpu: "100m" }, kubeReserved: { memory: "1Gi" } },
      { evictionHard: { "memory.available": "5%" }, imageGCHighThresholdPercent: 70, imageGCLowThresholdPercent: 60 },
      {
        evictionSoft: { "nodefs.available": "1Gi" },
        evictionSoftGracePeriod: { "nodefs.available": "1m" },
        evictionMaxPodGracePeriod: 60,
      },
    ),
    blockDeviceMappings: some(
      oneOf(
        {
          deviceName: "/dev/xvda",
          rootVolume: true,
          ebs: { volumeSize: "100Gi", volumeType: "gp3", iops: 3000, throughput: 125 },
        },
        {
          deviceName: "/dev/xvdb",
          ebs: { snapshotID: "snap-1", volumeInitializationRate: 100, encrypted: true, kmsKeyID: "alias/a" },
        },
      ),
    ),
    metadataOptions: oneOf({ httpTokens: "required", httpPutResponseHopLimit: 2 }),
    networkInterfaces: rarely(oneOf([card(0, 0, "interface"), card(0, 1, "efa-only"), card(1, 0, "efa-only")])),
    connectionTracking: rarely(oneOf({ udpTimeout: 30 }, { tcpEstablishedTimeout: 60, udpStreamTimeout: 180 })),
    cpuOptions: rarely(oneOf({ nestedVirtualization: "enabled" })),
    ipPrefixCount: rarely(oneOf(1)),
    instanceStorePolicy: oneOf("RAID0"),
    userData: oneOf("# nothing\n"),
  },
);

const nodeClass = fc.tuple(images, classSettings).map((parts) => Object.assign({}, ...parts));

const LABEL_KEYS =
  words(`karpenter.sh/nodepool karpenter.sh/other kubernetes.io/hostname karpenter.k8s.aws/other a.k8s.io/b
  karpenter.k8s.aws/ec2nodeclass mykarpenter.sh/a karpenter.sh node-role.kubernetes.io/a A.com/b a/b/c -a`);
const DURATIONS = words("30d 0 0s 1.5h 90s 1h0s 1m1h never Never1 -1h 10m0s 99999999h");
const KUBELET_KEYS = { gpu: "1", cpu: "-1", "pid.available": "5%", "memory.free": "1m" };

/** By key: values near the edge of what it takes. */
const SLIPS = {
  key: LABEL_KEYS,
  role: ["", "arn:aws:iam::111122223333:role/nodes"],
  instanceProfile: [""],
  operator: words("In NotIn Exists DoesNotExist Gt Lt Gte Lte in Equals"),
  values: [[], ["-1"], ["1", "2"], ["007"], ["1.5"], ["a b"], ["9".repeat(20)], ["ondemand"], [""], ["a", "a"]],
  value: ["", "a/b", "a b", "a".repeat(64)],
  nodes: words("100% 101% 0% 5.5% -1 010 99999999999"),
  schedule: ["99 99 * * *", "* * * *", "@every 1h", "@dailyish", "0 0 * * 7", "0 0 0 * * *", "0\t0 * * *"],
  timeAdded: ["2026-02-30T12:00:00Z", "2026-01-31", "2026-01-31T12:00Z", "2026-01-31T12:00:00.5+09:00"],
  alias: words(
    "al2023 al2023@ @latest ubuntu@latest windows2022@v1 AL2@latest al2@a@b bottlerocket@v1.30.0-aaaaaaaaaaaa",
  ),
  volumeSize: words("0Gi 1Gi 59000Gi 59001Gi 64000G 17Ti 18Ti 50Ti 58Ti 59Ti 64T 65T 1.5Ti 100 500Mi 010Gi Ti"),
  id: words("ami-A xami-1 sg-1 subnet-1 cr-1 pg-1"),
  ...Object.fromEntries(
    words("expireAfter consolidateAfter duration terminationGracePeriod").map((key) => [key, DURATIONS]),
  ),
  ...Object.fromEntries(
    words("cpu memory memory.available nodefs.available").map((key) => [
      key,
      words("-1 1e3 1.Gi .5 +1 1GB 100.00% 100.5% 5.123%"),
    ]),
  ),
};

/** By key: entries to add to the map that it holds, or to the maps in its list. */
const ADDITIONS = {
  labels: Object.fromEntries(LABEL_KEYS.map((key) => [key, "a"])),
  tags: Object.fromEntries(
    [
      ...words(
        "eks:eks-cluster-name kubernetes.io/cluster/a karpenter.sh/nodepool karpenter.sh/nodeclaim karpenter.k8s.aws/ec2nodeclass aws:a",
      ),
      "",
    ].map((key) => [key, "a"]),
  ),
  requirements: { minValues: 3, values: ["1"] },
  budgets: { schedule: "@daily", duration: "1h" },
  amiSelectorTerms: { alias: "al2023@latest", id: "ami-1", name: "a", owner: "self", tags, ssmParameter: "/a" },
  subnetSelectorTerms: { id: "subnet-1", tags },
  securityGroupSelectorTerms: { id: "sg-1", name: "a", tags },
  capacityReservationSelectorTerms: { id: "cr-1", ownerID: "111122223333", tags },
  placementGroupSelector: { id: "pg-1", name: "a" },
  blockDeviceMappings: { rootVolume: true },
  ebs: { volumeInitializationRate: 200 },
  ...Object.fromEntries(
    words("systemReserved kubeReserved evictionHard evictionSoft evictionSoftGracePeriod").map((key) => [
      key,
      KUBELET_KEYS,
    ]),
  ),
};

const NUMBERS = [-1, 0, 1, 1.5, 29, 50, 51, 59, 61, 64, 65, 99, 100, 101, 181, 301, 432_001, 2 ** 31, "1"];

function placesIn(parent, name = "") {
  return Object.entries(parent).flatMap(([key, value]) => {
    const own = Array.isArray(parent) ? name : key;
    return [{ parent, key, value, name: own }, ...(typeof value === "object" ? placesIn(value, own) : [])];
  });
}

function slip(spec, [where = 0, how = 0, which = 0]: number[]) {
  const pick = (choices) => structuredClone(choices[which % choices.length]);
  const places = placesIn(spec);
  const isList = (value) => Array.isArray(value);
  const kinds = [
    places.filter(({ name, value }) => name in SLIPS && isList(value) === (name === "values")),
    places.filter(({ name, value }) => name in ADDITIONS && value.constructor === Object),
    places,
  ];
  const kind = kinds[how % 3]?.length ? how % 3 : 2;
  const { parent, key, value, name } = kinds[kind]?.[where % (kinds[kind]?.length ?? 1)] ?? {};
  if (parent === undefined) return;
  if (kind === 0) parent[key] = pick(SLIPS[name]);
  else if (kind === 1) Object.assign(value, Object.fromEntries([pick(Object.entries(ADDITIONS[name]))]));
  else if (how % 5 === 0 && !isList(parent)) Reflect.deleteProperty(parent, key);
  else if (isList(value))
    parent[key] = pick([[], ...[2, 31, 51, 101].map((length) => Array(length).fill(value[0] ?? "a"))]);
  else if (typeof value === "object") parent[key] = pick([{}, {}, { ...value, misspelt: "a" }]);
  else parent[key] = pick(typeof value === "number" ? NUMBERS : ["", "", " ", "Other", "a".repeat(64), 1, true]);
}

function specsOf(valid, count: number, seed: number) {
  const slips = fc.array(fc.array(fc.noBias(fc.nat(1e6)), { minLength: 3, maxLength: 3 }), { maxLength: 2 });
  return fc.sample(fc.noBias(fc.tuple(valid, slips)), { numRuns: count, seed }).map(([base, choices]) => {
    const spec = JSON.parse(JSON.stringify(base));
    for (const choice of choices) slip(spec, choice);
    return spec;
  });
}

export const poolSpecs = (count: number, seed: number) => specsOf(pool, count, seed);
export const classSpecs = (count: number, seed: number) => specsOf(nodeClass, count, seed);
