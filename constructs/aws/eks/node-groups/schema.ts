import * as z from "zod";
import { isToken } from "../../../core/tokens";
import { keyArn, roleArn, tags } from "../../fields";
import { duration, list, literalName, someText, text, wholeNumber } from "../../../core/fields";
import { labels, taint } from "../../../kubernetes/fields";
import { securityGroupIds, subnetIds, zones } from "../../vpc/schema";

/** The key of a node group, a Fargate profile or an access entry. */
export const entryName = literalName(
  /^[A-Za-z0-9][\w-]{0,62}$/,
  "a name that EKS accepts",
  'Use up to 63 letters, digits, "-" and "_", and start with a letter or digit.',
);

export const timeouts = z.strictObject({
  /** How long Terraform waits for creation. */
  create: duration.optional(),
  /** How long Terraform waits for an update. */
  update: duration.optional(),
  /** How long Terraform waits for deletion. */
  delete: duration.optional(),
});

const instanceType = text(
  /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/,
  "an instance type",
  'Write a family and a size, such as "m7g.large".',
);

const disk = z.strictObject({
  /** The size in GiB of the volume that holds images and pods' scratch space. @default 50 */
  size: wholeNumber(1, 65_536).default(50),
  /** The EBS volume type. @default "gp3" */
  type: z.enum(["gp3", "gp2", "io1", "io2"]).default("gp3"),
  /** Provisioned IOPS, for `gp3`, `io1` and `io2`. */
  iops: wholeNumber(100).optional(),
  /** Throughput in MiB/s, for `gp3`. */
  throughput: wholeNumber(125, 2000).optional(),
  /** A customer key for the disks, whose policy must let Auto Scaling use it. Without it, EBS's default key encrypts them. */
  keyArn: keyArn.optional(),
});

export const nodeGroupSchema = z.strictObject({
  /** The instance types, of one architecture. They decide the image. Changing them replaces the group. */
  instanceTypes: list(instanceType, { min: 1, max: 20 }),
  /** The fewest nodes. */
  min: wholeNumber(0),
  /** The most nodes. */
  max: wholeNumber(1),
  /** The number of nodes to start with. Later changes are left to an autoscaler. Defaults to `min`. */
  desired: wholeNumber(0).optional(),
  /** Whether the nodes are Spot instances. @default false */
  spot: z.boolean().default(false),
  /** The operating system. @default "al2023" */
  os: z.enum(["al2023", "bottlerocket"]).default("al2023"),
  /** EKS's name for the image, such as `BOTTLEROCKET_x86_64_FIPS`. Derived from `os` and the instance types. */
  amiType: text(
    /^(AL2023|BOTTLEROCKET)_(x86_64|ARM_64)(_[A-Z_]+)?$/,
    "an AL2023 or Bottlerocket image type",
    'Write one such as "AL2023_x86_64_STANDARD" or "BOTTLEROCKET_ARM_64".',
  ).optional(),
  /** The image's release. Changing it rolls the nodes. Without it, they keep the release that they started with. */
  releaseVersion: someText.optional(),
  /** The nodes' disk, which is always encrypted. @default {} */
  disk: disk.prefault({}),
  /** Kubernetes labels for the nodes. @default {} */
  labels: labels.default({}),
  /** Kubernetes taints for the nodes. @default [] */
  taints: list(taint, { max: 50 }).default([]),
  /** The zones to run in, on a network that Keelson makes. Defaults to all of them. */
  zones: zones.optional(),
  /** The subnets to run in, in place of the network's private ones. */
  subnetIds: subnetIds.optional(),
  /** Security groups for the nodes, beside the cluster's own. @default [] */
  securityGroupIds: securityGroupIds.default([]),
  /** A role for the nodes, in place of the one that Keelson makes for all groups. */
  roleArn: roleArn.optional(),
  /** On AL2023, a script, a cloud-config, a `NodeConfig` or a MIME document. On Bottlerocket, TOML settings. */
  userData: someText.optional(),
  /** How many hops instance metadata travels. With 2, pods can take the node's role. @default 1 */
  metadataHopLimit: wholeNumber(1, 64).default(1),
  /** How many nodes an update replaces at once. @default 1 */
  maxUnavailable: wholeNumber(1, 100).default(1),
  /** More tags for the group, its instances and their disks. @default {} */
  tags: tags.default({}),
  /** How long Terraform waits for the group. The provider's default is an hour for each. */
  timeouts: timeouts.optional(),
});
export type NodeGroupSpec = z.output<typeof nodeGroupSchema>;

/** Graviton and Grace families. Terraform reads this pattern too, so it keeps to RE2 and has no backslash. */
export const ARM_FAMILY = /^(a1|[a-z]+[0-9]+g|p6e-gb)/;

export type Architecture = "ARM_64" | "x86_64";

export function architectureOf(type: string): Architecture {
  return ARM_FAMILY.test(type) ? "ARM_64" : "x86_64";
}

function acceleratorOf(type: string): "NVIDIA" | "NEURON" | undefined {
  if (/^(inf|trn)\d/.test(type)) return "NEURON";
  return /^(?!g4ad)(p|g|gr)\d/.test(type) ? "NVIDIA" : undefined;
}

/** The image for a group's instance types. One with drivers also runs on an instance that has no accelerator. */
export function amiTypeFor(
  { os, instanceTypes }: Pick<NodeGroupSpec, "os" | "instanceTypes">,
  architecture: Architecture,
): string {
  const accelerator = instanceTypes
    .filter((type) => !isToken(type))
    .map(acceleratorOf)
    .find(Boolean);
  if (os === "al2023") return `AL2023_${architecture}_${accelerator ?? "STANDARD"}`;
  return `BOTTLEROCKET_${architecture}${accelerator === "NVIDIA" ? "_NVIDIA" : ""}`;
}
