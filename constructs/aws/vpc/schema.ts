import * as z from "zod";
import { isToken } from "../../core/tokens";
import { arn, tags } from "../fields";
import { cidr, formatRange, parseRange, subrange } from "../../core/cidr";
import { list, someText, text } from "../../core/fields";

const zone = text(
  /^[a-z]{2,4}(-[a-z]+)+-\d+[a-z]$/,
  "the name of an availability zone",
  'Write one such as "eu-west-1a". A zone ID or a Local Zone does not work here.',
);

export const subnetIds = list(text(/^subnet-[0-9a-f]+$/, "a subnet ID", 'Write one such as "subnet-0a1b2c3d".'), {
  min: 1,
});

export const securityGroupIds = list(
  text(/^sg-[0-9a-f]+$/, "a security group ID", 'Write one such as "sg-0a1b2c3d".'),
  { max: 4 },
);

export const zones = list(zone, { min: 1 });

const zoneRanges = z.strictObject({
  /** The range of the zone's private subnet, which holds nodes and pods. */
  private: cidr.optional(),
  /** The range of the zone's public subnet, which holds load balancers and NAT. */
  public: cidr.optional(),
});

export const newNetworkSchema = z.strictObject({
  /** The VPC's range. Each zone gets an eighth of it as a private subnet, and a sixty-fourth as a public one. */
  cidr,
  /** The availability zones. A zone's letter decides its ranges, so their order does not matter. */
  zones: zones.refine((value) => !isToken(value), {
    error: "The number of zones decides which subnets exist, so it must be known at synth.",
    params: { fix: "List the zones one by one. Each may be a token or a variable." },
  }),
  /** One NAT gateway for all zones, or one in each, which outlasts the loss of a zone. @default "single" */
  nat: z.enum(["single", "per-zone"]).default("single"),
  /** The zone of the single NAT gateway. Defaults to the first zone in alphabetical order. */
  natZone: zone.optional(),
  /** Subnet ranges by zone, in place of the derived ones. @default {} */
  subnets: z.record(zone, zoneRanges).default({}),
  /** More tags for the private subnets. @default {} */
  privateSubnetTags: tags.default({}),
  /** More tags for the public subnets. @default {} */
  publicSubnetTags: tags.default({}),
  /** An S3 bucket, with an optional folder, that receives the VPC's flow logs. */
  flowLogsBucketArn: arn(/s3:::\S+/, "a bucket", "s3:::bucket/folder").optional(),
});
export type NewNetworkSpec = z.output<typeof newNetworkSchema>;

export const existingNetworkSchema = z.strictObject({
  /** The ID of a VPC that you already have. */
  vpcId: text(/^vpc-[0-9a-f]+$/, "a VPC ID", 'Write one such as "vpc-0a1b2c3d".'),
  /** Private subnets for nodes and Fargate pods. They need a route to the internet, or VPC endpoints. */
  subnetIds,
  /** Subnets in at least two zones for the control plane's interfaces. Defaults to `subnetIds`. */
  controlPlaneSubnetIds: subnetIds.optional(),
});
export type ExistingNetworkSpec = z.output<typeof existingNetworkSchema>;

export const vpcSchema = z.strictObject({
  /** The name in the network's tags. Karpenter finds the subnets by it, so give it the cluster's name. */
  name: someText,
  ...newNetworkSchema.shape,
  /** Tags for every resource. @default {} */
  tags: tags.default({}),
});
export type VpcSpec = z.output<typeof vpcSchema>;

export function isNewNetwork(network: NewNetworkSpec | ExistingNetworkSpec): network is NewNetworkSpec {
  return !("vpcId" in network);
}

export const TIERS = ["private", "public"] as const;
export type Tier = (typeof TIERS)[number];

/** The zones `a` to `g` have an eighth of the VPC each. The last eighth holds the public subnets. */
export const ZONE_SLOTS = 7;

/** The arguments of Terraform's `cidrsubnet` for one subnet. They are in users' networks: never change the method. */
export function subnetPosition(tier: Tier, slot: number): { bits: number; index: number } {
  return tier === "private" ? { bits: 3, index: slot } : { bits: 6, index: ZONE_SLOTS * 8 + slot };
}

/** A zone's place in the address plan: its letter, or its place in the list when a token hides any zone. */
export function slotOf(allZones: readonly string[], position: number): number {
  return allZones.some(isToken) ? position : "abcdefghijklmnopqrstuvwxyz".indexOf(allZones[position]?.at(-1) ?? "");
}

/** A subnet's range, unless a token hides it. */
export function subnetRange(network: NewNetworkSpec, tier: Tier, position: number): string | undefined {
  const given = network.subnets[network.zones[position] ?? ""]?.[tier];
  if (given !== undefined || isToken(network.cidr)) return given;
  const { bits, index } = subnetPosition(tier, slotOf(network.zones, position));
  return formatRange(subrange(parseRange(network.cidr), bits, index));
}
