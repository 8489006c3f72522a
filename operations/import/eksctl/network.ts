// eksctl's `vpc`, and the other settings of the cluster's network.
import { asCode } from "../../../constructs/terraform/migration";
import type { SourceNode } from "../source-node";
import type { Conversion } from "./conversion";

export interface EksctlSubnet {
  /** Its key in the file, which is a zone or a name. */
  readonly key: string;
  readonly zone: string;
  readonly isPublic: boolean;
  /** Its ID or a look-up of it, on a network that exists. */
  readonly id?: unknown;
}

const DEFAULT_CIDR = "192.168.0.0/16";
/** The regions in which most accounts lack one of the zones a, b and c. */
const ZONE_LETTERS = new Map([
  ["ap-northeast-1", "acd"],
  ["ca-central-1", "abd"],
  ["cn-north-1", "abd"],
  ["us-west-1", "ac"],
]);

/** Writes the network, and gives the subnets that the file names. */
export function convertNetwork(cluster: Conversion): EksctlSubnet[] {
  const { config } = cluster;
  const vpc = config.at("vpc");
  const listed = ["private", "public"].flatMap((tier) =>
    vpc.at("subnets", tier).keys.map((key) => vpc.at("subnets", tier, key)),
  );
  const isExisting = [vpc.at("id"), vpc.at("controlPlaneSubnetIDs"), ...listed.map((one) => one.at("id"))].some(
    ({ isGiven }) => isGiven,
  );
  const isPrivate = cluster.flag(config.at("privateCluster", "enabled")) === true;
  const subnets = listed.map((piece): EksctlSubnet => {
    const key = String(piece.path.at(-1));
    const zone = cluster.text(piece.at("az")) ?? key;
    return {
      key,
      zone,
      isPublic: piece.path.at(-2) === "public",
      id: isExisting ? idOf(cluster, piece, zone) : undefined,
    };
  });
  if (isExisting) convertExisting(cluster, subnets, isPrivate);
  else convertNew(cluster, listed, subnets, isPrivate);

  const family = config.at("kubernetesNetworkConfig", "ipFamily");
  if (cluster.text(family)?.toLowerCase() === "ipv6") cluster.put(["ipFamily"], family, "ipv6");
  if (isPrivate) cluster.put(["endpoint", "public"], config.at("privateCluster"), false);
  else
    for (const key of ["additionalEndpointServices", "skipEndpointCreation"])
      cluster.converted(
        config.at("privateCluster", key),
        "eksctl makes VPC endpoints only for a private cluster, so this has no effect and is left out.",
      );
  cluster.copy([], config, {
    "kubernetesNetworkConfig.serviceIPv4CIDR": "serviceCidr",
    "vpc.clusterEndpoints.publicAccess": "endpoint.public",
    "vpc.clusterEndpoints.privateAccess": "endpoint.private",
    "vpc.publicAccessCIDRs": "endpoint.allowedCidrs",
    "vpc.controlPlaneSecurityGroupIDs": "securityGroupIds",
  });
  cluster.append(["endpoint", "privateCidrs"], vpc, [
    ...cluster.texts(vpc.at("extraCIDRs")),
    ...cluster.texts(vpc.at("extraIPv6CIDRs")),
  ]);
  const group = cluster.text(vpc.at("securityGroup"));
  if (group) cluster.append(["securityGroupIds"], vpc.at("securityGroup"), [group]);
  // Keelson's control plane is always on them.
  if (vpc.at("controlPlaneOnPrivateSubnets").value === true) cluster.use(vpc.at("controlPlaneOnPrivateSubnets"));
  cluster.lost(
    config.at("localZones"),
    "Keelson makes no subnet in a Local Zone, where EKS runs no managed node group.",
  );
  convertRemoteNetworks(cluster, config.at("remoteNetworkConfig"));
  return subnets;
}

/** Like eksctl, this finds a subnet that has no ID by its range or its zone. */
function idOf(cluster: Conversion, subnet: SourceNode, zone: string): unknown {
  const [id, cidr] = [cluster.text(subnet.at("id")), cluster.text(subnet.at("cidr"))];
  if (id !== undefined) return id;
  const filter = {
    vpc_id: cluster.config.at("vpc", "id").text,
    ...(cidr ? { cidr_block: cidr } : { availability_zone: zone }),
  };
  return {
    $terraform: `${cluster.terraform("data", "aws_subnet", subnet.path.slice(-2).join("_"), subnet, asCode(filter))}.id`,
  };
}

function convertExisting(cluster: Conversion, subnets: readonly EksctlSubnet[], isPrivate: boolean): void {
  const vpc = cluster.config.at("vpc");
  const idsOf = (isPublic: boolean): unknown[] =>
    subnets.filter((one) => one.isPublic === isPublic).map(({ id }) => id);
  const controlPlane = cluster.texts(vpc.at("controlPlaneSubnetIDs"));
  const ids = [idsOf(false), idsOf(true), controlPlane].find(({ length }) => length > 0) ?? [];
  const known = [...subnets.map(({ id }) => id), ...controlPlane].find((id) => typeof id === "string");
  const vpcId = cluster.text(vpc.at("id")) ?? {
    $terraform: `${cluster.terraform("data", "aws_subnet", "any", vpc, { id: asCode(known) })}.vpc_id`,
  };
  cluster.put(["network"], vpc, { vpcId, subnetIds: ids, ...(isPrivate && { isolated: true }) });
  if (subnets.length > 0)
    cluster.put(["network", "controlPlaneSubnetIds"], vpc.at("controlPlaneSubnetIDs"), controlPlane);
  else
    cluster.converted(
      vpc.at("controlPlaneSubnetIDs"),
      "The file names no other subnets, so the nodes run in these too.",
      'List the nodes\' own in "network.subnetIds".',
    );
  // eksctl only compares the range with the VPC's, and makes no NAT in a VPC that exists.
  for (const key of ["cidr", "nat"]) cluster.use(vpc.at(key));
  if (isPrivate && !cluster.flag(cluster.config.at("privateCluster", "skipEndpointCreation")))
    cluster.lost(
      cluster.config.at("privateCluster"),
      "Keelson adds no VPC endpoints to a network that exists.",
      'Make them yourself, or under "terraform".',
    );
}

function convertNew(
  cluster: Conversion,
  listed: readonly SourceNode[],
  subnets: readonly EksctlSubnet[],
  isPrivate: boolean,
): void {
  const { config } = cluster;
  const vpc = config.at("vpc");
  cluster.put(["network", "cidr"], vpc.at("cidr"), cluster.text(vpc.at("cidr")) ?? DEFAULT_CIDR);

  const given = [...cluster.texts(config.at("availabilityZones")), ...subnets.map(({ zone }) => zone)];
  const ofGroups = [...config.at("nodeGroups").items, ...config.at("managedNodeGroups").items].flatMap((group) =>
    group.at("availabilityZones").items.flatMap(({ text }) => text ?? []),
  );
  const usual = [...(ZONE_LETTERS.get(cluster.region) ?? "abc")].map((letter) => cluster.region + letter);
  const zones = [...new Set(given.length > 0 ? given : [...usual, ...ofGroups])];
  cluster.put(["network", "zones"], config.at("availabilityZones"), zones);
  if (given.length === 0) {
    const fix = 'Check that your account has them, with "aws ec2 describe-availability-zones".';
    cluster.changed(
      config.at("metadata", "region"),
      `eksctl picks zones at random. The network gets ${zones.join(", ")}.`,
      fix,
    );
  }
  for (const [index, { zone, isPublic }] of subnets.entries()) {
    const range = listed[index]?.at("cidr");
    if (range) cluster.put(["network", "subnets", zone, isPublic ? "public" : "private"], range);
  }

  const nat = vpc.at("nat", "gateway");
  if (nat.text === "Single") cluster.use(nat);
  if (nat.text === "HighlyAvailable") cluster.put(["network", "nat"], cluster.use(nat), "per-zone");
  if (nat.text === "Disable" || isPrivate) cluster.put(["network", "nat"], cluster.use(nat), "none");
  if (nat.text === "Disable" && !isPrivate) cluster.put(["network", "publicSubnets"], nat, true);
  const services = config.at("privateCluster", "additionalEndpointServices");
  if (isPrivate)
    for (const service of cluster.texts(services)) cluster.put(["network", "endpoints", service], services, true);
  if (cluster.flag(vpc.at("autoAllocateIPv6"))) cluster.put(["network", "ipv6"], vpc.at("autoAllocateIPv6"), true);
  for (const part of ["privateSubnet", "publicSubnet"])
    cluster.put(["transform", part, "privateDnsHostnameTypeOnLaunch"], vpc.at("hostnameType"));
}

function convertRemoteNetworks(cluster: Conversion, remote: SourceNode): void {
  for (const [theirs, ours] of Object.entries({ remoteNodeNetworks: "nodes", remotePodNetworks: "pods" })) {
    const ranges = remote.at(theirs).items.flatMap((network) => cluster.texts(network.at("cidrs")));
    cluster.put(["remoteNetworks", ours], remote.at(theirs), ranges);
  }
  const [provider, role] = [remote.at("iam", "provider"), remote.at("iam", "roleARN")];
  cluster.put(["remoteNetworks", "roleArn"], role);
  if (role.isGiven || provider.text?.toLowerCase() === "ssm") cluster.use(provider);
  else
    cluster.lost(
      provider,
      "Keelson makes the hybrid nodes' role for SSM only.",
      'Name your own in "remoteNetworks.roleArn".',
    );
  cluster.lost(
    remote.at("vpcGatewayID"),
    "Keelson adds no route to the remote networks.",
    'Add the routes under "terraform".',
  );
  // eksctl's default, which Keelson's differs from. With both endpoints on, hybrid nodes may not join.
  if (remote.isGiven && cluster.get("endpoint") === undefined) cluster.put(["endpoint", "private"], remote, false);
}
