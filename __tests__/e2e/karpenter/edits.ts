// Edits of pools and classes. None says what it should do: the controller and `keelson diff` each give their own answer.
// Where an edit drifts only some of the nodes that a pool could have, the pool's one node is among them.

/** What the edits can name in the account. */
export interface Surroundings {
  /** Two of the nodes' subnets. Every node is in the first. */
  subnets: { id: string; zone: string }[];
  otherSecurityGroup: string;
  otherRole: string;
  /** An SSM parameter of the account's own, which names another image than the alias does. */
  imageParameter: string;
}

/** The settings before and after. They replace the same keys of the base. */
type Edit = [before: object, after: object];

const [CAPACITY, TYPE, ARCH] = ["karpenter.sh/capacity-type", "node.kubernetes.io/instance-type", "kubernetes.io/arch"];
const among = (key, ...values) => ({ key, operator: "In", values });
const except = (key, ...values) => ({ key, operator: "NotIn", values });
const taint = (effect, value = "batch") => ({ key: "dedicated", value, effect });
const disk = (volumeSize, deviceName = "/dev/xvda") => ({ deviceName, ebs: { volumeSize, volumeType: "gp3" } });

/** The node is a Spot m5.large. */
export const REQUIREMENTS = [among(CAPACITY, "spot", "on-demand"), among(TYPE, "m5.large", "m5.xlarge")];
const [EITHER_CAPACITY, EITHER_TYPE] = REQUIREMENTS;
const requiring = (...more) => ({ requirements: [...REQUIREMENTS, ...more] });
const anyAmd64Type = (...more) => ({ requirements: [among("karpenter.k8s.aws/instance-family", "m5"), ...more] });

/** Of a NodePool's `spec`. */
export const POOL_EDITS: Record<string, Edit> = {
  limits: [{ limits: { cpu: 16 } }, { limits: { cpu: 8 } }],
  weight: [{}, { weight: 10 }],
  consolidation: [{}, { disruption: { consolidationPolicy: "WhenEmpty", consolidateAfter: "1h" } }],
};

/** Of a NodePool's `spec.template.metadata`. */
export const METADATA_EDITS: Record<string, Edit> = {
  "label-changed": [{ labels: { team: "a" } }, { labels: { team: "b" } }],
  "annotation-added": [{}, { annotations: { owner: "platform" } }],
  "label-removed": [{ labels: { team: "a" } }, {}],
  "empty-labels": [{}, { labels: {} }],
};

/** Of a NodePool's `spec.template.spec`. */
export const TEMPLATE_EDITS = ({ subnets: [, other] }: Surroundings): Record<string, Edit> => ({
  "taint-added": [{}, { taints: [taint("NoSchedule")] }],
  "taints-reordered": [
    { taints: [taint("NoSchedule"), taint("NoExecute")] },
    { taints: [taint("NoExecute"), taint("NoSchedule")] },
  ],
  "taint-value-empty": [
    { taints: [{ key: "dedicated", effect: "NoSchedule" }] },
    { taints: [taint("NoSchedule", "")] },
  ],
  "empty-taints": [{}, { taints: [] }],
  "startup-taint": [{}, { startupTaints: [taint("NoSchedule")] }],
  "expiry-changed": [{}, { expireAfter: "168h" }],
  "expiry-default-written": [{}, { expireAfter: "43200m" }],
  "expiry-never": [{}, { expireAfter: "Never" }],
  "grace-period": [{}, { terminationGracePeriod: "1h" }],
  "grace-period-respelt": [{ terminationGracePeriod: "1h" }, { terminationGracePeriod: "60m" }],
  "twin-class": [{}, { nodeClassRef: { name: "twin" } }],
  "requirements-reordered": [{}, { requirements: [EITHER_TYPE, EITHER_CAPACITY] }],
  "types-widened": [{}, { requirements: [EITHER_CAPACITY, among(TYPE, "m5.large", "m5.xlarge", "c5.large")] }],
  "types-narrowed": [{}, { requirements: [EITHER_CAPACITY, among(TYPE, "m5.xlarge")] }],
  "spot-dropped": [{}, { requirements: [among(CAPACITY, "on-demand"), EITHER_TYPE] }],
  "requirement-removed": [requiring(among(ARCH, "amd64")), {}],
  "both-architectures": [anyAmd64Type(), anyAmd64Type(among(ARCH, "arm64", "amd64"))],
  "beta-label-renamed": [requiring(among("beta.kubernetes.io/arch", "amd64")), requiring(among(ARCH, "amd64"))],
  "other-family-excluded": [{}, requiring(except("karpenter.k8s.aws/instance-family", "t3"))],
  "linux-written": [{}, requiring(among("kubernetes.io/os", "linux"))],
  "more-cpus": [{}, requiring({ key: "karpenter.k8s.aws/instance-cpu", operator: "Gt", values: ["2"] })],
  "other-zone": [{}, requiring(among("topology.kubernetes.io/zone", other!.zone))],
  "own-label-required": [{}, requiring(among("example.com/tier", "web"))],
  "own-label-excluded": [{}, requiring(except("example.com/tier", "web"))],
  "min-values": [{}, { requirements: [EITHER_CAPACITY, { ...EITHER_TYPE, minValues: 2 }] }],
});

/** Of an EC2NodeClass's `spec`. */
export function classEdits({
  subnets,
  otherSecurityGroup,
  otherRole,
  imageParameter,
}: Surroundings): Record<string, Edit> {
  const [own, other] = subnets.map(({ id }) => ({ id }));
  return {
    tags: [{}, { tags: { owner: "platform" } }],
    "user-data": [{}, { userData: "#!/bin/bash\necho hello\n" }],
    "max-pods": [{}, { kubelet: { maxPods: 20 } }],
    "empty-kubelet": [{}, { kubelet: {} }],
    "monitoring-off-written": [{}, { detailedMonitoring: false }],
    "metadata-default-written": [{}, { metadataOptions: { httpTokens: "required" } }],
    "hop-limit": [{}, { metadataOptions: { httpPutResponseHopLimit: 2 } }],
    "disk-grown": [{ blockDeviceMappings: [disk("50Gi")] }, { blockDeviceMappings: [disk("100Gi")] }],
    "disk-respelt": [{ blockDeviceMappings: [disk("1024Gi")] }, { blockDeviceMappings: [disk("1Ti")] }],
    "prefix-count": [{}, { ipPrefixCount: 1 }],
    "family-written": [{}, { amiFamily: "AL2023" }],
    "image-pinned": [{}, { amiSelectorTerms: [{ alias: "al2023@v20260901" }] }],
    "image-parameter": [{}, { amiFamily: "AL2023", amiSelectorTerms: [{ ssmParameter: imageParameter }] }],
    "from-bottlerocket": [{ amiSelectorTerms: [{ alias: "bottlerocket@latest" }] }, {}],
    "subnet-added": [{ subnetSelectorTerms: [own] }, { subnetSelectorTerms: [own, other] }],
    "subnet-removed": [{ subnetSelectorTerms: [own, other] }, { subnetSelectorTerms: [other] }],
    "security-group": [{}, { securityGroupSelectorTerms: [{ id: otherSecurityGroup }] }],
    role: [{}, { role: otherRole }],
  };
}
