import * as z from "zod";
import { cidr, isToken, list, literalName, someText, text } from "../../core";
import { arn, tags } from "../fields";

const zone = text(
  /^[a-z]{2,4}(-[a-z]+)+-\d+[a-z]$/,
  "the name of an availability zone",
  'Write one such as "eu-west-1a". A zone ID or a Local Zone does not work here.',
);

const subnetId = text(/^subnet-[0-9a-f]+$/, "a subnet ID", 'Write one such as "subnet-0a1b2c3d".');
export const subnetIds = list(subnetId, { min: 1 });

export const securityGroupId = text(/^sg-[0-9a-f]+$/, "a security group ID", 'Write one such as "sg-0a1b2c3d".');
export const securityGroupIds = list(securityGroupId, { max: 4 });

const endpointService = literalName(
  /^(?!(cn\.)?com\.amazonaws\.)[a-z0-9]+([.-][a-z0-9]+)*$/,
  "the short name of an AWS service",
  'Write what follows the region in the service\'s name: "ecr.api" for "com.amazonaws.eu-west-1.ecr.api".',
);

/** The endpoints of these two are routes, which cost nothing. Any other is a network interface in each zone. */
export const GATEWAY_SERVICES = ["s3", "dynamodb"];

export const zones = list(zone, { min: 1 });

const zoneRanges = z.strictObject({
  /** The range of the zone's private subnet, which holds nodes and pods. */
  private: cidr.optional(),
  /** The range of the zone's public subnet, which holds load balancers and NAT. */
  public: cidr.optional(),
  /** The range of the zone's subnet for pods, inside `podCidr`. */
  pods: cidr.optional(),
  /** The range of the zone's subnet for the control plane, with `controlPlaneSubnets`. */
  controlPlane: cidr.optional(),
});

export const newNetworkSchema = z.strictObject({
  /** The VPC's range. Each zone gets an eighth of it as a private subnet, and a sixty-fourth as a public one. */
  cidr,
  /** The availability zones. A zone's letter decides its ranges, so their order does not matter. */
  zones: zones.refine((value) => !isToken(value), {
    error: "The number of zones decides which subnets exist, so it must be known at synth.",
    params: { fix: "List the zones one by one. Each may be a token or a variable." },
  }),
  /** One NAT gateway for all zones; one in each, which outlasts the loss of a zone; or none, and VPC endpoints in its place. @default "single" */
  nat: z.enum(["single", "per-zone", "none"]).default("single"),
  /** The zone of the single NAT gateway. Defaults to the first zone in alphabetical order. */
  natZone: zone.optional(),
  /** Whether there are public subnets and an internet gateway. Defaults to true, or to false with `nat: none`. */
  publicSubnets: z.boolean().optional(),
  /** Whether the control plane's interfaces get small subnets of their own, with no route out of the VPC. @default false */
  controlPlaneSubnets: z.boolean().default(false),
  /** A secondary range, such as `100.64.0.0/16`, that pods take their addresses from. Each zone gets an eighth of it. */
  podCidr: cidr.optional(),
  /** Whether the VPC and its subnets also get IPv6 ranges from Amazon. Defaults to true for a cluster with `ipFamily: ipv6`. */
  ipv6: z.boolean().optional(),
  /** VPC endpoints by service, such as `s3: true`. With `nat: none`, Keelson adds those that the cluster needs, and `false` leaves one out. @default {} */
  endpoints: z.record(endpointService, z.boolean()).default({}),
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
  /** Subnets that pods take their addresses from, by zone. Every zone that has nodes needs one. */
  podSubnetIds: z.record(zone, subnetId).optional(),
  /** Whether the subnets have no way to the internet, only VPC endpoints of your own. @default false */
  isolated: z.boolean().default(false),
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

export function hasPublicSubnets({ nat, publicSubnets }: NewNetworkSpec): boolean {
  return publicSubnets ?? nat !== "none";
}

/** Whether the private subnets have no way to the internet. */
export function isIsolated(network: NewNetworkSpec | ExistingNetworkSpec): boolean {
  return isNewNetwork(network) ? network.nat === "none" : network.isolated;
}
