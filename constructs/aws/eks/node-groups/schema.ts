import * as z from "zod";
import { list, literalName, shorten, someText, text, wholeNumber } from "../../../core";
import { GENERATED_SUFFIX } from "../../names";
import { labels, taint } from "../../../kubernetes/fields";
import { keyArn, roleArn, tags } from "../../fields";
import { securityGroupIds, subnetIds, zones } from "../../vpc/schema";
import { entryName, kubernetesVersion, timeouts } from "../fields";

const instanceType = text(
  /^[a-z][a-z0-9-]*\.[a-z0-9-]+$/,
  "an instance type",
  'Write a family and a size, such as "m7g.large".',
);

const disk = z.strictObject({
  /** The size in GiB. @default 50 */
  size: wholeNumber(1, 65_536).default(50),
  /** The EBS volume type. @default "gp3" */
  type: z.enum(["gp3", "gp2", "io1", "io2"]).default("gp3"),
  /** Provisioned IOPS, for `gp3`, `io1` and `io2`. */
  iops: wholeNumber(100).optional(),
  /** Throughput in MiB/s, for `gp3`. */
  throughput: wholeNumber(125, 2000).optional(),
  /** A customer key, whose policy must admit the role `AWSServiceRoleForAutoScaling`, or no node launches. Without it, EBS's default key is used. */
  keyArn: keyArn.optional(),
  /** A snapshot to start from, such as one that holds container images. */
  snapshotId: text(/^snap-[0-9a-f]+$/, "a snapshot's ID", 'Write one such as "snap-0123456789abcdef0".').optional(),
});
export type DiskSpec = z.output<typeof disk>;

const deviceName = literalName(/^(\/dev\/)?(sd|xvd)[a-z]+\d*$/, "a device name", 'Write one such as "/dev/xvdc".');

const existingTemplate = z.strictObject({
  /** The launch template's ID. */
  id: text(/^lt-[0-9a-f]+$/, "a launch template's ID", 'Write one such as "lt-0123456789abcdef0".'),
  /** The version to launch. Changing it rolls the nodes. */
  version: z.union([
    wholeNumber(1),
    text(/^\d+$/, "a version's number", '"$Latest" would show as a change in every plan.'),
  ]),
  /** Whether the template names an image. Its user data must then join the node. @default false */
  setsImage: z.boolean().default(false),
  /** Whether the template names the instance type. `instanceTypes` must then repeat it. @default false */
  setsInstanceType: z.boolean().default(false),
});

const reservationId = text(/^cr-[0-9a-f]+$/, "a reservation's ID", 'Write one such as "cr-0123456789abcdef0".');
const reservation = text(
  /^(cr-[0-9a-f]+|arn:aws[a-z-]*:resource-groups:\S+)$/,
  "a reservation's ID or a resource group's ARN",
  'Write one such as "cr-0123456789abcdef0".',
);

const percentage = literalName(/^([1-9]\d?|100)%$/, "a percentage", 'Write a number, or a percentage such as "33%".');

export const nodeGroupSchema = z.strictObject({
  /** The instance types, of one architecture. They decide the image. Changing them replaces the group. */
  instanceTypes: list(instanceType, { min: 1, max: 20 }),
  /** The fewest nodes. */
  min: wholeNumber(0),
  /** The most nodes. */
  max: wholeNumber(1),
  /** The number of nodes to start with. After that an autoscaler decides, within `min` and `max`. Defaults to `min`. */
  desired: wholeNumber(0).optional(),
  /** Whether the nodes are Spot instances. @default false */
  spot: z.boolean().default(false),
  /** The operating system. @default "al2023" */
  os: z.enum(["al2023", "bottlerocket", "windows2019", "windows2022", "windows2025"]).default("al2023"),
  /** EKS's name for the image, such as `BOTTLEROCKET_x86_64_FIPS`. Derived from `os` and the instance types. */
  amiType: text(
    /^(AL2023|BOTTLEROCKET|WINDOWS_(CORE|FULL)_\d{4})_(x86_64|ARM_64)(_[A-Z_]+)?$/,
    "an AL2023, Bottlerocket or Windows image type",
    'Write one such as "AL2023_x86_64_STANDARD" or "BOTTLEROCKET_ARM_64".',
  ).optional(),
  /** The image's release. Changing it rolls the nodes. Without it, they keep their release until they are next replaced. */
  releaseVersion: someText.optional(),
  /** An image of your own, built on `os`. Keelson writes the user data that joins its nodes. */
  ami: text(/^ami-[0-9a-f]+$/, "an image's ID", 'Write one such as "ami-0123456789abcdef0".').optional(),
  /** The nodes' Kubernetes version, up to three minor versions behind the cluster's. Defaults to the cluster's. */
  kubernetesVersion: kubernetesVersion.optional(),
  /** The group's exact name in EKS. Terraform then deletes the group before it makes a replacement. Defaults to the key and a suffix. */
  name: entryName.optional(),
  /** The name of a group that runs already, as `keelson migrate` writes it. Its replacement comes first, under a generated name. */
  existingName: literalName(/^[A-Za-z0-9][\w-]{0,62}$/, "a node group's name", "Write its name in EKS.").optional(),
  /** A launch template of your own, or `false` for none. Without it, Keelson makes one. */
  launchTemplate: z.union([existingTemplate, z.literal(false)]).optional(),
  /** The disk that holds images and pods' scratch space. It is always encrypted. @default {} */
  disk: disk.prefault({}),
  /** More encrypted volumes, by device name. User data must format and mount them. @default {} */
  volumes: z.record(deviceName, disk).default({}),
  /** Kubernetes labels for the nodes. @default {} */
  labels: labels.default({}),
  /** Kubernetes taints for the nodes. @default [] */
  taints: list(taint, { max: 50 }).default([]),
  /** The zones to run in, on a network that Keelson makes. Defaults to all of them. */
  zones: zones.optional(),
  /** Whether the nodes run in the public subnets of a network that Keelson makes, each with a public address. @default false */
  public: z.boolean().default(false),
  /** The subnets to run in, in place of the network's private ones. */
  subnetIds: subnetIds.optional(),
  /** Security groups for the nodes, beside the cluster's own. @default [] */
  securityGroupIds: securityGroupIds.default([]),
  /** A role for the nodes, in place of the one that Keelson makes for all groups. */
  roleArn: roleArn.optional(),
  /** On AL2023, a script, a cloud-config, a `NodeConfig` or a MIME document. On Bottlerocket, TOML settings. On Windows, PowerShell. */
  userData: someText.optional(),
  /** How many hops instance metadata travels. With 2, pods can take the node's role. @default 1 */
  metadataHopLimit: wholeNumber(1, 64).default(1),
  /** How many nodes an update replaces at once, as a number or a percentage such as `33%`. @default 1 */
  maxUnavailable: z.union([wholeNumber(1, 100), percentage]).default(1),
  /** Whether EKS replaces nodes that stay unhealthy. @default false */
  repair: z.boolean().default(false),
  /** The name of an EC2 key pair for SSH. It opens no port. */
  sshKeyName: someText.optional(),
  /** Whether the nodes get all their Elastic Fabric Adapters, a security group for them, and a placement group. @default false */
  efa: z.boolean().default(false),
  /** The name of a placement group that exists, or `false` for none. With `efa` and no reservation, Keelson makes one. */
  placementGroup: z.union([someText, z.literal(false)]).optional(),
  /** An On-Demand Capacity Reservation to launch into, or the ARN of a resource group of them. */
  capacityReservation: reservation.optional(),
  /** A Capacity Block to launch into. The group needs one instance type, and the block's zone. */
  capacityBlock: reservationId.optional(),
  /** More tags for the group, its instances and their disks. @default {} */
  tags: tags.default({}),
  /** How long Terraform waits for the group. The provider's default is an hour for each. */
  timeouts: timeouts.optional(),
});
export type NodeGroupSpec = z.output<typeof nodeGroupSchema>;

const NAME_LIMIT = 63;

/** The start of the real name of a group that has no fixed one. */
export function namePrefixOf(key: string): string {
  return `${shorten(key, NAME_LIMIT - GENERATED_SUFFIX - 1)}-`;
}
