// The node labels that Karpenter sets, and what they can hold.
import { ARCH, INSTANCE_TYPE, OS, REGION, stableName, ZONE } from "../../kubernetes/scheduling/labels";

export { ARCH, INSTANCE_TYPE, OS, REGION, ZONE };
export const CAPACITY_TYPE = "karpenter.sh/capacity-type";
export const NODE_POOL = "karpenter.sh/nodepool";
export const CAPACITY_TYPES = ["on-demand", "spot", "reserved"];

export function awsLabel(name: string): string {
  return `karpenter.k8s.aws/${name}`;
}

export const FAMILY = awsLabel("instance-family");
export const SIZE = awsLabel("instance-size");
export const CPU = awsLabel("instance-cpu");
export const MEMORY = awsLabel("instance-memory");
export const MAKER = awsLabel("instance-cpu-manufacturer");

export interface LabelFacts {
  /** The first Karpenter whose CRD admits the label. */
  readonly since?: string;
  /** Every value that the label can have. */
  readonly values?: readonly string[];
  /** What the label counts, when it holds a whole number. */
  readonly unit?: string;
  /** Whether every node has the label. */
  readonly always?: boolean;
}

const BOOLEAN = ["true", "false"];

export const LABELS: ReadonlyMap<string, LabelFacts> = new Map<string, LabelFacts>([
  [ARCH, { values: ["amd64", "arm64"], always: true }],
  [OS, { values: ["linux", "windows"], always: true }],
  [ZONE, { always: true }],
  [REGION, { always: true }],
  [INSTANCE_TYPE, { always: true }],
  [CAPACITY_TYPE, { values: CAPACITY_TYPES, always: true }],
  ["node.kubernetes.io/windows-build", {}],
  [FAMILY, { always: true }],
  [SIZE, { always: true }],
  [CPU, { unit: "vCPUs", always: true }],
  [MEMORY, { unit: "MiB", always: true }],
  [MAKER, {}],
  [awsLabel("instance-category"), { always: true }],
  [awsLabel("instance-generation"), { unit: "generations", always: true }],
  [awsLabel("instance-hypervisor"), { values: ["nitro", "xen", ""] }],
  [awsLabel("instance-encryption-in-transit-supported"), { values: BOOLEAN, always: true }],
  [awsLabel("instance-local-nvme"), { unit: "GB" }],
  [awsLabel("instance-ebs-bandwidth"), { unit: "Mbit/s" }],
  [awsLabel("instance-network-bandwidth"), { unit: "Mbit/s" }],
  [awsLabel("instance-gpu-name"), {}],
  [awsLabel("instance-gpu-manufacturer"), {}],
  [awsLabel("instance-gpu-count"), { unit: "GPUs" }],
  [awsLabel("instance-gpu-memory"), { unit: "MiB" }],
  [awsLabel("instance-accelerator-name"), {}],
  [awsLabel("instance-accelerator-manufacturer"), {}],
  [awsLabel("instance-accelerator-count"), { unit: "accelerators" }],
  [awsLabel("instance-cpu-sustained-clock-speed-mhz"), { since: "1.1", unit: "MHz" }],
  [awsLabel("capacity-reservation-id"), { since: "1.3" }],
  [awsLabel("capacity-reservation-type"), { since: "1.6", values: ["default", "capacity-block"] }],
  [awsLabel("instance-capability-flex"), { since: "1.7", values: BOOLEAN }],
  [awsLabel("instance-tenancy"), { since: "1.9", values: ["default", "dedicated"] }],
  [awsLabel("capacity-reservation-interruptible"), { since: "1.10", values: BOOLEAN }],
  [awsLabel("placement-group-id"), { since: "1.11" }],
  [awsLabel("placement-group-partition"), { since: "1.11", unit: "partitions" }],
]);

/** The API group of EKS Auto Mode's NodeClass, and the domain of its labels. */
export const AUTO_MODE_GROUP = "eks.amazonaws.com";

/** The `expireAfter` that Auto Mode gives a pool that has none. */
export const AUTO_MODE_EXPIRY = "336h";

/**
 * The name under which this model knows a label. Karpenter treats the deprecated names as the same label, and the nodes
 * of an Auto Mode class carry Karpenter's AWS labels in their own domain.
 */
export function normalizeLabel(key: string, classGroup?: string): string {
  const [domain, name = ""] = key.split("/");
  if (classGroup === AUTO_MODE_GROUP && domain === AUTO_MODE_GROUP && LABELS.has(awsLabel(name))) return awsLabel(name);
  return stableName(key);
}
