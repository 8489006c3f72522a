// Seeded pairs of a NodePool and a pod, in us-east-1a and us-east-1c. Many pods fit their pool, and many do not.
import fc from "fast-check";
import { requirement } from "./node-pools";

const oneOf = (...values: unknown[]) => fc.constantFrom(...values);
/** Gives a value once in so many times. */
const oneIn = (times: number, item) => fc.oneof({ arbitrary: fc.constant(undefined), weight: times - 1 }, item);
const lines = (text: string) => text.trim().split(/\s*[;\n]\s*/);
const requirements = (text: string, minLength: number, maxLength: number) =>
  fc.uniqueArray(oneOf(...lines(text).map(requirement)), { minLength, maxLength, selector: ({ key }) => key });

const image = (family: string) => ({ amiSelectorTerms: [{ alias: `${family}@latest` }] });
const disk = (deviceName: string, volumeSize: string) => ({ deviceName, ebs: { volumeSize, volumeType: "gp3" } });

/** Each sizes its nodes in another way. */
export const NODE_CLASSES = {
  plain: image("al2023"),
  reserving: {
    ...image("al2023"),
    blockDeviceMappings: [disk("/dev/xvda", "100Gi")],
    kubelet: {
      maxPods: 110,
      kubeReserved: { cpu: "250m" },
      systemReserved: { cpu: "100m", memory: "300Mi", "ephemeral-storage": "2Gi" },
      evictionHard: { "memory.available": "5%", "nodefs.available": "15%" },
    },
  },
  raid: { ...image("al2023"), instanceStorePolicy: "RAID0", kubelet: { podsPerCore: 2 } },
  bottlerocket: image("bottlerocket"),
  dense: {
    ...image("bottlerocket"),
    blockDeviceMappings: [disk("/dev/xvda", "4Gi"), disk("/dev/xvdb", "200Gi")],
    kubelet: { maxPods: 58, evictionHard: { "memory.available": "500Mi" } },
  },
};

/** What both a pool and a pod may ask. */
const SHARED = `
  arch In amd64; arch In arm64; arch NotIn arm64; os In linux
  capacity In spot; capacity In on-demand; capacity In spot,on-demand; capacity NotIn spot
  zone In us-east-1a; zone In us-east-1c; zone NotIn us-east-1a
  category In c,m,r; category In t; category In g,p; category In inf,trn,i; category NotIn t,a,c
  generation Gt 4; generation Gt 6; generation Lt 6; generation In 5,7
  family In m5,m6g,c7i,r7g; family In g5,g6,g4ad,inf2; family NotIn m5,c5,t3
  size In large,xlarge; size NotIn nano,micro,small,metal; size In nano,micro,medium
  cpu In 2,4,8; cpu Lt 9; cpu Gt 31; memory Gt 8192; memory Lt 32769
  hypervisor In nitro; hypervisor NotIn nitro; cpu-manufacturer In amd,aws; cpu-manufacturer NotIn intel
  gpu-count Gt 0; gpu-count DoesNotExist; gpu-name NotIn t4,a10g; gpu-manufacturer In nvidia; gpu-memory Gt 20000
  accelerator-name DoesNotExist; accelerator-manufacturer In aws
  local-nvme Exists; local-nvme Gt 400; local-nvme DoesNotExist
  network-bandwidth Gt 9999; network-bandwidth Lt 5000; ebs-bandwidth Gt 9000
  cpu-sustained-clock-speed-mhz Gt 3000; encryption-in-transit-supported In true; capability-flex In false
  type In m5.large,c6g.xlarge,t3.medium,r7i.4xlarge,g5.xlarge; type NotIn t3.nano,t4g.nano,t3a.nano
  example.com/team In red,blue; example.com/team NotIn red; example.com/team Exists; example.com/tier Gt 2`;

const OF_POOLS = `${SHARED}
  cpu Gte 4; cpu Lte 16; generation Gte 7; family Exists  5; family Exists  40; category In c,m,r 3; type Exists  30`;

const OF_PODS = `${SHARED}
  zone In us-east-1b; region In us-east-1; region NotIn us-east-1; os In windows; os NotIn windows
  beta.kubernetes.io/arch In arm64; failure-domain.beta.kubernetes.io/zone In us-east-1c; topology.ebs.csi.aws.com/zone In us-east-1a
  example.com/team In green; example.com/team DoesNotExist; example.com/tier Lt 3; example.com/tier In 7
  example.com/disk In fast; example.com/disk NotIn fast; example.com/unset DoesNotExist`;

const pool = fc
  .record({
    name: oneOf(...Object.keys(NODE_CLASSES)),
    requirements: requirements(OF_POOLS, 1, 4),
    labels: oneIn(3, oneOf({ "example.com/disk": "fast" }, { "example.com/disk": "slow" })),
    effect: oneIn(4, oneOf("NoSchedule", "NoExecute", "PreferNoSchedule")),
    startupTaints: oneIn(6, oneOf([{ key: "example.com/booting", effect: "NoSchedule" }])),
    limits: oneIn(3, oneOf({ cpu: 8 }, { cpu: 100 }, { memory: "64Gi" }, { cpu: 64, "nvidia.com/gpu": 1 })),
  })
  .map(({ name, requirements, labels, effect, startupTaints, limits }) => ({
    template: {
      metadata: { labels },
      spec: {
        nodeClassRef: { name },
        requirements,
        taints: effect && [{ key: "dedicated", value: "batch", effect }],
        startupTaints,
      },
    },
    limits,
  }));

const container = (name: string, resources: object, more = {}) => ({ name, image: "pause", resources, ...more });

const pod = fc
  .record({
    cpu: oneOf("100m", "500m", "1", "1930m", "2", "3500m", "4", "15", "60"),
    memory: oneOf("64Mi", "300Mi", "1Gi", "3Gi", "7Gi", "14Gi", "30Gi", "200G"),
    storage: oneIn(5, oneOf("10Gi", "17Gi", "18Gi", "80Gi", "500Gi")),
    device: oneIn(
      6,
      oneOf(
        ...["nvidia.com/gpu", "amd.com/gpu", "aws.amazon.com/neuron", "vpc.amazonaws.com/efa"].map((name) => ({
          [name]: "1",
        })),
        { "nvidia.com/gpu": "4" },
        { "aws.amazon.com/neuroncore": "4" },
        { "vpc.amazonaws.com/pod-eni": "10" },
      ),
    ),
    initContainers: oneIn(
      4,
      oneOf(
        [container("setup", { limits: { cpu: "3", memory: "2Gi" } })],
        [container("sidecar", { requests: { cpu: "1", memory: "1Gi" } }, { restartPolicy: "Always" })],
        [
          container("sidecar", { requests: { cpu: "500m" } }, { restartPolicy: "Always" }),
          container("setup", { requests: { cpu: "1500m" } }),
        ],
      ),
    ),
    nodeSelector: oneIn(4, oneOf({ "kubernetes.io/arch": "amd64" }, { "karpenter.sh/capacity-type": "spot" })),
    terms: oneIn(2, fc.array(requirements(OF_PODS, 1, 2), { minLength: 1, maxLength: 2 })),
    tolerations: oneOf(
      [],
      [{ operator: "Exists" }],
      [{ key: "dedicated", value: "batch" }],
      [{ key: "dedicated", value: "web" }],
      [{ key: "dedicated", operator: "Exists", effect: "NoSchedule" }],
    ),
  })
  .map(({ cpu, memory, storage, device, terms, ...spec }) => ({
    ...spec,
    affinity: terms && requiring(...terms),
    containers: [container("main", { requests: { cpu, memory, "ephemeral-storage": storage }, limits: device })],
  }));

function requiring(...terms: object[][]) {
  const nodeSelectorTerms = terms.map((matchExpressions) => ({ matchExpressions }));
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

/** Asks for all that Keelson says one of the pool's types leaves, or for a little `more` of one resource. */
const edge = fc.record({ type: fc.nat(), more: oneOf(undefined, "cpu", "memory", "ephemeral-storage") });

export function capacityCases(seed: number, numRuns: number) {
  const cases = fc.sample(fc.noBias(fc.record({ pool, pod, edge: oneIn(3, edge) })), { seed, numRuns });
  // A fleet file has no `undefined`.
  return JSON.parse(JSON.stringify(cases)).map((one, index) => ({ ...one, name: `pool-${index}` }));
}

function daemonSet(name: string, requests: object, asked: string, tolerations = [{ operator: "Exists" }]) {
  const labels = { name };
  const affinity = requiring(lines(`karpenter.sh/nodepool Exists; ${asked}`).map(requirement));
  const spec = { affinity, tolerations, containers: [container(name, { requests })] };
  return {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { name, namespace: "default" },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export const DAEMON_SETS = [
  daemonSet("logs", { cpu: "100m", memory: "200Mi" }, "os In linux"),
  daemonSet("arm", { cpu: "400m" }, "arch In arm64"),
  daemonSet("gpu", { memory: "1Gi" }, "gpu-count Exists"),
  daemonSet("fast", { cpu: "1" }, "example.com/disk In fast"),
  daemonSet("intolerant", { memory: "700Mi" }, "os In linux", []),
];
