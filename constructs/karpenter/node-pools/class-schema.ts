// The `spec` of Karpenter's v1 EC2NodeClass, as of Karpenter 1.14.1.
import * as z from "zod";
import { accountId } from "../../aws/fields";
import { list, quote, someText, suggest, text, validated, wholeNumber, type Issue } from "../../core";
import { amountOf } from "../../kubernetes/quantity";
import { boundedMap, INT32_MAX, kubeletSchema } from "./fields";

/** The `amiFamily` that goes with each family of an alias. */
export const ALIAS_FAMILIES = {
  al2: "AL2",
  al2023: "AL2023",
  bottlerocket: "Bottlerocket",
  windows2019: "Windows2019",
  windows2022: "Windows2022",
  windows2025: "Windows2025",
} as const;

function aliasIssue(value: string): Issue | undefined {
  const [, family = value, version] = /^([^@]*)@([^@\s]+)$/.exec(value) ?? [];
  if (/^ubuntu/i.test(family)) {
    return {
      message: "Karpenter's v1 API has no Ubuntu family.",
      fix: "Select an Ubuntu image by name, ID or SSM parameter, and set amiFamily to the format of its user data.",
    };
  }
  if (!Object.hasOwn(ALIAS_FAMILIES, family)) {
    const aliases = Object.keys(ALIAS_FAMILIES).map((one) => `${one}@${version ?? "latest"}`);
    return { message: `${quote(value)} is not an alias of a known family.`, fix: suggest(value, aliases) };
  }
  const fix = `Write "${family}@latest"`;
  if (family.startsWith("windows") && version !== "latest") {
    return { message: "Windows images have no versions to choose from.", fix: `${fix}.` };
  }
  return version === undefined || value.length > 30
    ? { message: `${quote(value)} does not name a version.`, fix: `${fix}, or a release in place of "latest".` }
    : undefined;
}

function idOf(prefix: string, what: string): z.ZodString {
  return text(
    new RegExp(`^${prefix}-[0-9a-z]+$`),
    `the ID of ${what}`,
    `Write one such as "${prefix}-0123456789abcdef0".`,
  );
}

const selectorTags = boundedMap(z.record(someText, someText), 20);

const amiTerm = z.strictObject({
  /** One of Amazon's EKS images, as `family@version`, such as `al2023@latest`. It stands alone. */
  alias: validated(z.string(), aliasIssue).optional(),
  /** The image's ID. */
  id: idOf("ami", "an image").optional(),
  /** The image's name, in which `*` matches anything. */
  name: someText.optional(),
  /** Who owns the image: an account ID, `self`, `amazon` or `aws-marketplace`. */
  owner: z.string().optional(),
  /** The name or ARN of an SSM parameter that holds the image's ID. */
  ssmParameter: someText.optional(),
  /** Tags that the image must have. The value `*` matches any. */
  tags: selectorTags.optional(),
});

const subnetTerm = z.strictObject({
  /** The subnet's ID. */
  id: idOf("subnet", "a subnet").optional(),
  /** Tags that the subnet must have. The value `*` matches any. */
  tags: selectorTags.optional(),
});

const securityGroupTerm = z.strictObject({
  /** The group's ID. */
  id: idOf("sg", "a security group").optional(),
  /** The group's name, which is not its `Name` tag. */
  name: someText.optional(),
  /** Tags that the group must have. The value `*` matches any. */
  tags: selectorTags.optional(),
});

const reservationTerm = z.strictObject({
  /** The reservation's ID. */
  id: idOf("cr", "a capacity reservation").optional(),
  /** The account that owns the reservation. */
  ownerID: accountId.optional(),
  /** Whether the reservation takes any matching instance, or only those aimed at it. */
  instanceMatchCriteria: z.enum(["open", "targeted"]).optional(),
  /** Tags that the reservation must have. The value `*` matches any. */
  tags: selectorTags.optional(),
});

const LARGEST_VOLUMES: Record<string, number> = { Gi: 59_000, G: 64_000, Ti: 58, T: 64 };

export const volumeSize = validated(z.string(), (value) => {
  const [, count, unit = ""] = /^([1-9]\d*)([GT]i?)$/.exec(value) ?? [];
  // The CRD's pattern has gaps, at 18Ti, 19Ti, 28Ti and so on.
  const isInGap = unit === "Ti" && /^[1-4][89]$/.test(count ?? "");
  if (Number(count) <= (LARGEST_VOLUMES[unit] ?? 0) && !isInGap) return undefined;
  const bytes = amountOf(/^\d+$/.test(value) ? `${value}Gi` : value.replace(/ ?([GT])i?B$/, "$1i")) ?? 0;
  const gibibytes = Math.ceil(bytes / 2 ** 30);
  return {
    message: `${quote(value)} is not a volume size that Karpenter accepts.`,
    fix: gibibytes >= 1 && gibibytes <= 59_000 ? `Write "${gibibytes}Gi".` : 'Write one from "1Gi" to "59000Gi".',
  };
});

const ebs = z.strictObject({
  /** The size, in whole `Gi`, `G`, `Ti` or `T`. It may be left out beside a snapshot. */
  volumeSize: volumeSize.optional(),
  /** The kind of EBS volume. */
  volumeType: z.enum(["gp3", "gp2", "io1", "io2", "sc1", "st1", "standard"]).optional(),
  /** Provisioned operations a second, for `gp3`, `io1` and `io2`. */
  iops: wholeNumber(0, INT32_MAX).optional(),
  /** Provisioned MiB a second, for `gp3`. */
  throughput: wholeNumber(0, INT32_MAX).optional(),
  /** Whether the volume is encrypted. */
  encrypted: z.boolean().optional(),
  /** The ID, alias or ARN of the KMS key that encrypts the volume. */
  kmsKeyID: someText.optional(),
  /** Whether the volume is deleted with its instance. */
  deleteOnTermination: z.boolean().optional(),
  /** The snapshot that the volume starts from. */
  snapshotID: idOf("snap", "a snapshot").optional(),
  /** How fast the snapshot is copied to the volume, from 100 to 300 MiB a second. */
  volumeInitializationRate: wholeNumber(100, 300).optional(),
});

const blockDevice = z.strictObject({
  /** The device: `/dev/xvda` is Amazon Linux's root, `/dev/xvdb` Bottlerocket's data and `/dev/sda1` Windows' root. */
  deviceName: someText.optional(),
  /** The EBS volume behind the device. */
  ebs: ebs.optional(),
  /** Marks the one volume that holds the kubelet's directory, and so the pods' ephemeral storage. */
  rootVolume: z.boolean().optional(),
});

const networkInterface = z.strictObject({
  /** The network card that the interface is attached to. */
  networkCardIndex: wholeNumber(0, INT32_MAX),
  /** The interface's position on that card. */
  deviceIndex: wholeNumber(0, INT32_MAX),
  /** An ordinary interface, or an Elastic Fabric Adapter with no IP address. */
  interfaceType: z.enum(["interface", "efa-only"]),
});

const onOrOff = z.enum(["enabled", "disabled"]);

export const nodeClassSchema = z.strictObject({
  /** The images to boot. An image that meets any one term will do, and the newest is used. */
  amiSelectorTerms: list(amiTerm, { min: 1, max: 30 }),
  /** The format of the user data, and the default disks. An alias implies it; any other term needs it. */
  amiFamily: z.enum([...Object.values(ALIAS_FAMILIES), "Custom"]).optional(),
  /** The subnets that nodes start in. On a network that Keelson makes, its private subnets unless you say otherwise. */
  subnetSelectorTerms: list(subnetTerm, { min: 1, max: 30 }).optional(),
  /** The nodes' security groups. On a cluster that Keelson makes, the cluster's own unless you say otherwise. */
  securityGroupSelectorTerms: list(securityGroupTerm, { min: 1, max: 30 }).optional(),
  /** The name of the nodes' IAM role. Without it or `instanceProfile`, the node role that Keelson makes. */
  role: someText.optional(),
  /** The name of an instance profile that you manage, in place of `role`. */
  instanceProfile: someText.optional(),
  /** The On-Demand Capacity Reservations and Capacity Blocks that the capacity type `reserved` draws on. */
  capacityReservationSelectorTerms: list(reservationTerm, { min: 1, max: 30 }).optional(),
  /** The placement group that nodes start in. */
  placementGroupSelector: z
    .strictObject({
      /** The group's name. */
      name: someText.optional(),
      /** The group's ID, in place of its name. */
      id: idOf("pg", "a placement group").optional(),
    })
    .optional(),
  /** Tags for instances, volumes and launch templates, on top of the cluster's. */
  tags: z.record(z.string(), z.string()).optional(),
  /** Settings of the kubelet, which Karpenter also uses to work out what fits on a node. */
  kubelet: kubeletSchema.optional(),
  /** The nodes' disks. Giving any replaces all of the family's default ones. */
  blockDeviceMappings: list(blockDevice, { max: 50 }).optional(),
  /** `RAID0` joins an instance's local NVMe disks, and puts ephemeral storage on them. */
  instanceStorePolicy: z.enum(["RAID0"]).optional(),
  /** User data in the family's format, which Karpenter merges with its own. */
  userData: z.string().optional(),
  /** Whether CloudWatch gets the instances' metrics every minute. */
  detailedMonitoring: z.boolean().optional(),
  /** Whether nodes get a public address. Without it, the subnet decides. */
  associatePublicIPAddress: z.boolean().optional(),
  /** How many IPv4 prefixes a node's network interface starts with. */
  ipPrefixCount: wholeNumber(0, INT32_MAX).optional(),
  /** How the instance metadata service can be reached. */
  metadataOptions: z
    .strictObject({
      /** Whether the service answers at all. @default "enabled" */
      httpEndpoint: onOrOff.optional(),
      /** Whether it also answers on IPv6. @default "disabled" */
      httpProtocolIPv6: onOrOff.optional(),
      /** How many hops a token may travel. At 1, only pods on the host's network get one. @default 1 */
      httpPutResponseHopLimit: wholeNumber(1, 64).optional(),
      /** Whether a request needs a token, as in IMDSv2. @default "required" */
      httpTokens: z.enum(["required", "optional"]).optional(),
    })
    .optional(),
  /** The network interfaces that a node starts with, such as Elastic Fabric Adapters. */
  networkInterfaces: list(networkInterface, { max: 150 }).optional(),
  /** How long security groups remember an idle connection. */
  connectionTracking: z
    .strictObject({
      /** Seconds for an established TCP connection, from 60 to 432,000. */
      tcpEstablishedTimeout: wholeNumber(60, 432_000).optional(),
      /** Seconds for a UDP flow of several exchanges, from 60 to 180. */
      udpStreamTimeout: wholeNumber(60, 180).optional(),
      /** Seconds for any other UDP flow, from 30 to 60. */
      udpTimeout: wholeNumber(30, 60).optional(),
    })
    .optional(),
  /** Processor features. */
  cpuOptions: z
    .strictObject({
      /** Whether nodes can run virtual machines. Only instance types that support it are then launched. */
      nestedVirtualization: onOrOff.optional(),
    })
    .optional(),
  /** A value that AWS may give you for EC2 Fleet's reserved `Context` field. */
  context: z.string().optional(),
});
export type NodeClassSpec = z.output<typeof nodeClassSchema>;
