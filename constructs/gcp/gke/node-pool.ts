import * as z from "zod";
import {
  duration,
  list,
  mapLeaves,
  shorten,
  text,
  validated,
  valueAt,
  wholeNumber,
  type Issue,
  type Path,
} from "../../core";
import {
  resourceLabelValue,
  gkeName,
  networkTags,
  resourceLabels,
  serviceAccountEmail,
  gkeTimeouts,
  gkeZones,
  acceleratorType,
  computeName,
} from "../fields";
import { labels, taint } from "../../kubernetes/fields";
import { knownParts } from "../../terraform/read/unknown";

/** The node label that holds a pool's key. It stays through a replacement. */
export const POOL_LABEL = "node-pool";
/** The node label in which GKE gives a pool's name, which a replacement changes. */
export const POOL_NAME_LABEL = "cloud.google.com/gke-nodepool";
/** A pool's name has 40 characters at most, and ends in `-YYMMDDhhmmss`. */
export const STEM_LIMIT = 27;

/** What all names of a pool start with. It takes the key, a name in GKE, or the name as it is read from a stack. */
export function poolStem(name: string): string {
  return shorten(
    knownParts(name)
      .join("")
      .replace(/-(\d{12})?$/, ""),
    STEM_LIMIT,
  );
}

/** Each place where a selector or an affinity, at any depth, names one of these pools by GKE's label. */
export function poolsNamedIn(settings: unknown, keys: readonly string[]): { path: Path; name: string; key: string }[] {
  const found: ReturnType<typeof poolsNamedIn> = [];
  mapLeaves(settings, (name, path) => {
    const label = path.at(-2) === "values" ? valueAt(settings, [...path.slice(0, -2), "key"]) : path.at(-1);
    if (label !== POOL_NAME_LABEL || typeof name !== "string") return;
    const key = keys.find((one) => poolStem(one) === poolStem(name));
    if (key !== undefined) found.push({ path, name, key });
  });
  return found;
}

/** The VM label that holds the name of a pool's key. */
export const SSH_KEY_LABEL = "ssh-key";

const PUBLIC_KEY = /^((?:ssh|ecdsa|sk)-[\w@.-]+) ([A-Za-z0-9+/]+={0,2})( [^\r\n]*)?$/;
const FIX = 'Give the one line of the ".pub" file, such as "ssh-ed25519 AAAA…".';

// No message quotes the value, which may be a private key.
function publicKeyIssue(value: string): Issue | undefined {
  if (value.includes("PRIVATE KEY")) return { message: "This is a private key, which every VM would show.", fix: FIX };
  const [, type, body = ""] = PUBLIC_KEY.exec(value.trim()) ?? [];
  if (type === undefined) return { message: "This is not an OpenSSH public key.", fix: FIX };
  return isWhole(type, Buffer.from(body, "base64"))
    ? undefined
    : { message: "This public key is cut short or damaged, so nobody could log in with it.", fix: FIX };
}

/** A key is a run of fields, each after its length, and the first repeats the key's type. */
function isWhole(type: string, key: Buffer): boolean {
  let fields = 0;
  let end = 0;
  for (; end + 4 <= key.length; fields++) end += 4 + key.readUInt32BE(end);
  return fields > 1 && end === key.length && key.toString("latin1", 4, 4 + type.length) === type;
}

const sshKeySchema = z.strictObject({
  /** The key's name. It goes into the VM label `ssh-key`, where inventory tools can read it. */
  name: resourceLabelValue,
  /** The Linux user who logs in with the key. */
  user: text(
    /^[A-Za-z0-9_][A-Za-z0-9._-]{0,31}$/,
    "a Linux user's name",
    'Use up to 32 letters, digits, ".", "_" and "-".',
  ),
  /** The public key, as one line. It goes into VM metadata, so changing it replaces the pool. */
  publicKey: validated(z.string(), publicKeyIssue),
});

const autoscaling = z.strictObject({
  /** The fewest nodes, over all zones together. */
  min: wholeNumber(0),
  /** The most nodes, over all zones together. */
  max: wholeNumber(1),
  /** The nodes to start with, over all zones together. Later changes are ignored. Defaults to `min`. */
  initial: wholeNumber(0).optional(),
  /** Whether new nodes keep the zones even, or go where there is capacity. Defaults to `ANY` for Spot, else `BALANCED`. */
  locationPolicy: z.enum(["BALANCED", "ANY"]).optional(),
});
export type AutoscalingSpec = z.output<typeof autoscaling>;

export const diskSize = wholeNumber(10, 65_536);

const disk = z.strictObject({
  /** The size in GB. @default 100 */
  sizeGb: diskSize.default(100),
  /** The kind of disk. Without it, GKE picks one that the machine type takes. */
  type: z.enum(["pd-standard", "pd-balanced", "pd-ssd", "hyperdisk-balanced"]).optional(),
});

const gpu = z.strictObject({
  /** The accelerator, such as `nvidia-l4`. */
  type: acceleratorType,
  /** How many each node has. @default 1 */
  count: wholeNumber(1).default(1),
  /** The driver that GKE installs. @default "DEFAULT" */
  driver: z.enum(["DEFAULT", "LATEST", "INSTALLATION_DISABLED"]).default("DEFAULT"),
});

const kubelet = z.strictObject({
  /** `static` gives Guaranteed pods with whole CPUs those CPUs to themselves. @default "none" */
  cpuManagerPolicy: z.enum(["none", "static"]).default("none"),
  /** Whether containers are throttled at their CPU limits. @default true */
  cpuCfsQuota: z.boolean().default(true),
  /** The period of that throttling, from `1ms` to `1s`. */
  cpuCfsQuotaPeriod: text(
    /^([1-9]\d{0,2}ms|1000ms|1s)$/,
    "a period from 1ms to 1s",
    'Write one such as "50ms".',
  ).optional(),
  /** The most processes in one pod. */
  podPidsLimit: wholeNumber(1024, 4_194_303).optional(),
  /** The size at which a container's log is rotated, from `10Mi` to `500Mi`. GKE assumes `10Mi`. */
  containerLogMaxSize: text(
    /^([1-9]\d|[1-4]\d\d|500)Mi$/,
    "a size from 10Mi to 500Mi",
    'Write one such as "50Mi".',
  ).optional(),
  /** How many log files a container keeps. GKE assumes 5. */
  containerLogMaxFiles: wholeNumber(2, 10).optional(),
  /** The disk usage, in percent, down to which unused images are removed. GKE assumes 80. */
  imageGcLowThresholdPercent: wholeNumber(10, 85).optional(),
  /** The disk usage, in percent, at which unused images are removed. GKE assumes 85. */
  imageGcHighThresholdPercent: wholeNumber(10, 85).optional(),
  /** The unsafe sysctls that pods may set, such as `net.*`. */
  allowedUnsafeSysctls: list(
    text(
      /^(kernel\.(shm|msg)[\w.*]*|kernel\.sem|(fs\.mqueue|net)\.[\w.*-]+)$/,
      "a sysctl that belongs to a pod",
      'Use one under "kernel.shm*", "kernel.msg*", "kernel.sem", "fs.mqueue.*" or "net.*".',
    ),
  ).optional(),
});

const blueGreen = z.strictObject({
  /** How many old nodes are drained at a time. @default 1 */
  batchNodes: wholeNumber(1).default(1),
  /** The pause after each batch. @default "0s" */
  batchSoak: duration.default("0s"),
  /** How long the drained nodes are kept for a rollback. @default "1h" */
  soak: duration.default("1h"),
});

const upgrade = z.strictObject({
  /** Whether GKE upgrades the nodes after the control plane. @default true */
  auto: z.boolean().default(true),
  /** How many extra nodes the pool may have during an upgrade. Defaults to 1. */
  maxSurge: wholeNumber(0).optional(),
  /** How many of its nodes may be down during an upgrade. Defaults to 0. */
  maxUnavailable: wholeNumber(0).optional(),
  /** Upgrades by making a whole new set of nodes first, instead of by surge. */
  blueGreen: blueGreen.optional(),
});
export type UpgradeSpec = z.output<typeof upgrade>;

export const SURGE_DEFAULTS = { maxSurge: 1, maxUnavailable: 0 } as const;

/** What GKE gives a pool that names no limit. */
export const DEFAULT_PODS_PER_NODE = 110;

export const gkePoolSchema = z.strictObject({
  /** The Compute Engine machine type, such as `e2-standard-4`. */
  machineType: text(
    /^[a-z][a-z0-9]*(-[a-z0-9]+)+$/,
    "a Compute Engine machine type",
    'Write one such as "e2-standard-4" or "n2-custom-4-8192".',
  ),
  /** The nodes' operating system. @default "COS_CONTAINERD" */
  imageType: z.enum(["COS_CONTAINERD", "UBUNTU_CONTAINERD"]).default("COS_CONTAINERD"),
  /** The boot disk. @default {} */
  disk: disk.prefault({}),
  /** How many local SSDs of 375 GB hold each node's images, logs and `emptyDir` volumes. Changing it replaces the pool. */
  localSsds: wholeNumber(1, 32).optional(),
  /** The kubelet's settings, under the kubelet's own names. A change recreates the nodes. */
  kubelet: kubelet.optional(),
  /** Whether the nodes are Confidential VMs, or with which technology. `true` means `SEV`. */
  confidential: z.union([z.boolean(), z.enum(["SEV", "SEV_SNP", "TDX"])]).optional(),
  /** The name of the secondary range that this pool's pods use. Changing it replaces the pool. */
  podRange: computeName.optional(),
  /** Whether the nodes are Spot VMs. Changing it replaces the pool. @default false */
  spot: z.boolean().default(false),
  /** The GPUs of each node. Changing them replaces the pool. */
  gpu: gpu.optional(),
  /** A fixed number of nodes, over all zones together. Give this or `autoscaling`. */
  count: wholeNumber(0).optional(),
  /** The bounds within which GKE's autoscaler sizes the pool. Give this or `count`. */
  autoscaling: autoscaling.optional(),
  /** The zones of this pool's nodes. Defaults to the cluster's. */
  zones: gkeZones.optional(),
  /** The most pods on a node, which sets its share of the pod range. Changing it replaces the pool. GKE assumes 110. */
  maxPodsPerNode: wholeNumber(8, 512).optional(),
  /** How the nodes are upgraded. @default {} */
  upgrade: upgrade.prefault({}),
  /** Whether GKE replaces a node that stays unhealthy. @default true */
  autoRepair: z.boolean().default(true),
  /** Whether the nodes load only signed kernel modules. Changing it replaces the pool. On, except for GPUs on Ubuntu. */
  secureBoot: z.boolean().optional(),
  /** Taints for the nodes. @default [] */
  taints: z.array(taint).default([]),
  /** Network tags for the VMs, which firewall rules select. @default [] */
  networkTags: networkTags.default([]),
  /** Kubernetes labels for the nodes, which pods select. `node-pool` defaults to the pool's key. @default {} */
  nodeLabels: labels.default({}),
  /** Google Cloud labels for the VMs, which billing and inventory tools read. @default {} */
  vmLabels: resourceLabels.default({}),
  /** A key for logging in to the VMs. */
  sshKey: sshKeySchema.optional(),
  /** An existing service account for these nodes. Changing it replaces the pool. Defaults to the cluster's. */
  serviceAccount: serviceAccountEmail.optional(),
  /** How long Terraform waits for this pool. Defaults to the cluster's timeouts. */
  timeouts: gkeTimeouts.optional(),
});
export type GkePoolSpec = z.output<typeof gkePoolSchema>;

export const namedNodePoolSchema = z.strictObject({
  /** The pool's key, which starts its name in GKE and is its label `node-pool`. Defaults to the construct's ID. */
  name: gkeName,
  ...gkePoolSchema.shape,
});

/** The nodes that each zone starts with: enough to reach the wanted total, unless that would pass the maximum. */
export function initialPerZone({ min, max, initial = min }: AutoscalingSpec, zoneCount: number): number {
  return Math.min(Math.ceil(initial / zoneCount), Math.floor(max / zoneCount));
}
