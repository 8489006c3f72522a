// Zones, what they offer, and a network that the user brings.
import { isNewNetwork, type ExistingNetworkSpec } from "../../../constructs/aws/vpc/schema";
import { count, hasToken, known, listOf, type Path } from "../../../constructs/core";
import { checkEach, type LiveFinding, type LiveRule, type Setting } from "../checks";
import { SUBNET_SETTINGS, type AwsAccount, type Subnet } from "./account";

// From the EKS user guide's "VPC and subnet requirements" and "Update existing cluster".
const NO_CONTROL_PLANE = ["use1-az3", "usw1-az2", "cac1-az3"];
const ADDRESSES_TO_CREATE = 6;
const ADDRESSES_TO_UPGRADE = 5;
/** Without these a node cannot join or pull an image. */
const ENDPOINTS_FOR_NODES = ["ec2", "ecr.api", "ecr.dkr", "s3"];

function givenNetwork({ spec }: AwsAccount): ExistingNetworkSpec | undefined {
  return spec.existing || isNewNetwork(spec.network) ? undefined : spec.network;
}

const zone: LiveRule<AwsAccount> = {
  name: "preflight/zone",
  about: "the zones",
  async *check(aws) {
    const wanted = aws.deployment.settings("network.zones");
    if (wanted.length === 0) return;
    type Zone = { ZoneName: string; ZoneId: string };
    const zones = await aws.find<Zone>("ec2 describe-availability-zones", "AvailabilityZones", {
      "zone-type": ["availability-zone"],
    });
    const usable = zones.filter(({ ZoneId }) => !NO_CONTROL_PLANE.includes(ZoneId)).map(({ ZoneName }) => ZoneName);
    for (const { path, value } of wanted.filter((one) => !usable.includes(one.value))) {
      const id = zones.find(({ ZoneName }) => ZoneName === value)?.ZoneId;
      yield {
        severity: id ? aws.untilApplied : "error",
        path,
        message: id
          ? `In this account ${value} is ${id}, where EKS puts no control plane.`
          : `This account has no zone ${value}.`,
        fix: `Use ${listOf(usable)}.`,
      };
    }
  },
};

const instanceType: LiveRule<AwsAccount> = {
  name: "preflight/machine-type",
  about: "where the instance types are offered",
  async *check(aws) {
    const groups = aws.groups();
    const offerings = await aws.find<{ InstanceType: string; Location: string }>(
      "ec2 describe-instance-type-offerings",
      "InstanceTypeOfferings",
      { "instance-type": groups.flatMap(({ instanceTypes }) => instanceTypes) },
      { LocationType: "availability-zone" },
    );
    const zonesWith = (types: readonly string[]): string[] =>
      [...new Set(offerings.filter((one) => types.includes(one.InstanceType)).map((one) => one.Location))].sort();
    for (const group of groups) {
      const path = [...group.path, "instanceTypes"];
      for (const [index, type] of group.instanceTypes.entries()) {
        if (zonesWith([type]).length > 0) continue;
        yield {
          path: [...path, index],
          message: `EC2 does not offer ${type} in ${aws.spec.region}.`,
          fix: "Choose another type.",
        };
      }
      const [offering, zones] = [zonesWith(group.instanceTypes), await aws.zonesOf(group)];
      const lacking = zones.filter((one) => !offering.includes(one));
      if (offering.length === 0 || lacking.length === 0) continue;
      yield {
        severity: lacking.length === zones.length ? "error" : aws.untilApplied,
        path,
        message: `EC2 offers none of these types in ${listOf(lacking)}, so no node of the group can start there.`,
        fix: `Add a type, or keep the group to ${listOf(offering, "and")} with "zones" or "subnetIds".`,
      };
    }
  },
};

const network: LiveRule<AwsAccount> = {
  name: "preflight/network",
  about: "the VPC, its subnets and its security groups",
  async *check(aws) {
    const { deployment, spec } = aws;
    const [vpc] = deployment.settings("network.vpcId");
    const missing = (path: Path, noun: string, id: string): LiveFinding => ({
      path,
      message: `The account ${aws.id} has no ${noun} ${id} in ${spec.region}.`,
      fix: "Correct the ID, or the region.",
    });
    if (vpc && (await aws.find("ec2 describe-vpcs", "Vpcs", { "vpc-id": [vpc.value] })).length === 0)
      return yield missing(vpc.path, "VPC", vpc.value);
    const inVpc = function* (path: Path, noun: string, id: string, found?: { VpcId: string }): Iterable<LiveFinding> {
      if (found === undefined) yield missing(path, noun, id);
      else if (vpc && found.VpcId !== vpc.value)
        yield { path, message: `The ${noun} ${id} is in ${found.VpcId}.`, fix: `Use one of ${vpc.value}.` };
    };

    for (const { path, value } of deployment.settings(...SUBNET_SETTINGS)) {
      const [subnet] = await aws.subnets([value]);
      yield* inVpc(path, "subnet", value, subnet);
      if (subnet && path[1] === "podSubnetIds" && subnet.AvailabilityZone !== path[2])
        yield { path, message: `The subnet ${value} is in ${subnet.AvailabilityZone}.`, fix: `Use one in ${path[2]}.` };
      if (subnet && spec.ipFamily === "ipv6" && !subnet.Ipv6CidrBlockAssociationSet?.length)
        yield { path, message: `The subnet ${value} has no IPv6 range.`, fix: 'Give it one, or remove "ipFamily".' };
    }
    const groups = deployment.settings(
      "securityGroupIds",
      "nodeGroups.*.securityGroupIds",
      "karpenter.nodeClasses.*.securityGroupSelectorTerms.id",
    );
    type SecurityGroup = { GroupId: string; VpcId: string };
    const found = await aws.find<SecurityGroup>("ec2 describe-security-groups", "SecurityGroups", {
      "group-id": groups.map(({ value }) => value),
    });
    for (const { path, value } of groups)
      yield* inVpc(
        path,
        "security group",
        value,
        found.find(({ GroupId }) => GroupId === value),
      );
    yield* controlPlaneZones(aws);

    yield* checkEach(vpc ? (["Support", "Hostnames"] as const) : [], async function* (suffix) {
      const input = { VpcId: vpc?.value, Attribute: `enableDns${suffix}` };
      const answer = await aws.ask<Record<string, { Value: boolean }>>("ec2 describe-vpc-attribute", input);
      if (answer[`EnableDns${suffix}`]?.Value !== false) return;
      yield {
        severity: aws.untilApplied,
        path: ["network", "vpcId"],
        message: `The VPC has ${input.Attribute} off, so nodes cannot register.`,
        fix: `Run "aws ec2 modify-vpc-attribute --region ${spec.region} --vpc-id ${input.VpcId} --enable-dns-${suffix.toLowerCase()}".`,
      };
    });
  },
};

/** Keelson tags only what it makes. */
const karpenterSelector: LiveRule<AwsAccount> = {
  name: "preflight/network",
  about: "what Karpenter's node classes select by tags",
  check(aws) {
    const { spec, deployment } = aws;
    // If the network's IDs are tokens, this same apply may create its subnets and their tags.
    const given = givenNetwork(aws);
    const isGiven = (spec.existing || (given && !hasToken(given))) && deployment.planned("aws_ec2_tag").length === 0;
    const selectors = Object.entries(isGiven ? (spec.karpenter?.nodeClasses ?? {}) : {}).flatMap(([name, nodeClass]) =>
      SELECTORS.filter(({ key }) => spec.existing || key === "subnetSelectorTerms").map((selector) => ({
        ...selector,
        path: ["karpenter", "nodeClasses", name, selector.key],
        terms: nodeClass[selector.key] ?? [],
      })),
    );
    return checkEach(selectors, async function* ({ path, terms, call, list, noun }) {
      if (terms.length === 0 || !deployment.knows(path, terms)) return;
      for (const { tags } of terms) {
        if (tags === undefined) return;
        // In a filter too, `*` matches any value.
        const filters = Object.fromEntries(Object.entries(tags).map(([key, value]) => [`tag:${key}`, [value]]));
        if ((await aws.find(call, list, filters)).length > 0) return;
      }
      const message = `No ${noun} in ${spec.region} has these tags, so Karpenter would launch no node of this class.`;
      yield { path, message, fix: "Tag those that the nodes should have, or select them by ID." };
    });
  },
};

const SELECTORS = [
  { key: "subnetSelectorTerms", noun: "subnet", call: "ec2 describe-subnets", list: "Subnets" },
  {
    key: "securityGroupSelectorTerms",
    noun: "security group",
    call: "ec2 describe-security-groups",
    list: "SecurityGroups",
  },
] as const;

function controlPlaneSubnets(aws: AwsAccount): { path: Path; ids: string[] } {
  const key = givenNetwork(aws)?.controlPlaneSubnetIds ? "controlPlaneSubnetIds" : "subnetIds";
  return { path: ["network", key], ids: givenNetwork(aws)?.[key] ?? [] };
}

async function* controlPlaneZones(aws: AwsAccount): AsyncIterable<LiveFinding> {
  const { path, ids } = controlPlaneSubnets(aws);
  const subnets = await aws.subnets(ids);
  for (const { SubnetId, AvailabilityZoneId } of subnets.filter((one) =>
    NO_CONTROL_PLANE.includes(one.AvailabilityZoneId),
  )) {
    const message = `The subnet ${SubnetId} is in ${AvailabilityZoneId}, where EKS puts no control plane.`;
    yield { severity: aws.untilApplied, path, message, fix: 'List the others in "controlPlaneSubnetIds".' };
  }
  if (subnets.length === ids.length && new Set(subnets.map((one) => one.AvailabilityZone)).size === 1)
    yield { path, message: "These subnets are all in one zone, and EKS needs two.", fix: "Add one in another zone." };
}

const addresses: LiveRule<AwsAccount> = {
  name: "preflight/free-addresses",
  about: "the subnets' free addresses",
  async *check(aws) {
    const { live, upgrade } = aws;
    const fix = "Free some addresses, or use larger subnets.";
    const freeIn = (subnets: readonly Subnet[]): number =>
      subnets.reduce((sum, one) => sum + one.AvailableIpAddressCount, 0);
    const { path, ids } = controlPlaneSubnets(aws);
    for (const subnet of live ? [] : await aws.subnets(ids)) {
      if (freeIn([subnet]) >= ADDRESSES_TO_CREATE) continue;
      const message = `EKS needs ${ADDRESSES_TO_CREATE} free addresses in ${subnet.SubnetId}, which has ${freeIn([subnet])}.`;
      yield { path: [...path, ids.indexOf(subnet.SubnetId)], message, fix };
    }
    const own = upgrade ? await aws.subnets(live?.resourcesVpcConfig.subnetIds ?? []) : [];
    if (own.length > 0 && freeIn(own) < ADDRESSES_TO_UPGRADE) {
      const message = `An upgrade needs ${ADDRESSES_TO_UPGRADE} free addresses in the control plane's subnets, which have ${freeIn(own)}.`;
      yield { path: ["kubernetesVersion"], message, fix };
    }
    for (const group of aws.groups()) {
      const subnets = await aws.subnetsOf(group);
      if (subnets.length === 0) continue;
      const needed = (await aws.missingNodes(group)) + (upgrade ? (await aws.zonesOf(group)).length : 0);
      if (freeIn(subnets) >= needed) continue;
      const message = `The group adds ${count(needed, "node")}, and the free addresses in its subnets are ${freeIn(subnets)}.`;
      yield { path: group.path, message, fix };
    }
  },
};

interface RouteTable {
  readonly Associations?: { readonly SubnetId?: string; readonly Main?: boolean }[];
  readonly Routes?: { readonly DestinationCidrBlock?: string; readonly GatewayId?: string; readonly State?: string }[];
}

const wayOut: LiveRule<AwsAccount> = {
  name: "preflight/no-way-out",
  about: "the subnets' way to the internet",
  async *check(aws) {
    const { deployment, untilApplied: severity } = aws;
    const given = givenNetwork(aws);
    const vpcId = known(given?.vpcId);
    if (given === undefined || vpcId === undefined) return;
    const inVpc = { "vpc-id": [vpcId] };
    if (given.isolated) {
      type Endpoint = { ServiceName: string };
      const endpoints = await aws.find<Endpoint>("ec2 describe-vpc-endpoints", "VpcEndpoints", inVpc);
      const lacking = ENDPOINTS_FOR_NODES.filter(
        (name) => !endpoints.some((one) => one.ServiceName.endsWith(`.${aws.spec.region}.${name}`)),
      );
      if (lacking.length === 0) return;
      // Another VPC may share its endpoints with this one.
      const message = `The VPC has no endpoint for ${listOf(lacking)}, which nodes need in order to join.`;
      return yield {
        severity: "warning",
        path: ["network", "isolated"],
        message,
        fix: "Add them, unless another VPC has them for this one.",
      };
    }

    const tables = await aws.find<RouteTable>("ec2 describe-route-tables", "RouteTables", inVpc);
    const main = tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
    for (const { path, value } of subnetsInUse(aws)) {
      const [subnet] = await aws.subnets([value]);
      if (subnet?.VpcId !== vpcId) continue;
      const table = tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === value)) ?? main;
      // The owner of a shared subnet may not show its routes.
      if (table === undefined) {
        deployment.skip(path, "this subnet's routes, which the account cannot see", "Ask the VPC's owner.");
        continue;
      }
      const route = table.Routes?.find((one) => one.DestinationCidrBlock === "0.0.0.0/0" && one.State !== "blackhole");
      const isPublic = route?.GatewayId?.startsWith("igw-") === true;
      if (route === undefined) {
        const fix = 'Route 0.0.0.0/0 to a NAT gateway, or write "isolated: true" if the VPC has endpoints.';
        yield {
          severity,
          path,
          message: `The subnet ${value} has no route to the internet, so its nodes cannot join.`,
          fix,
        };
      } else if (isPublic && (path[0] === "fargateProfiles" || !subnet.MapPublicIpOnLaunch)) {
        const message = `The subnet ${value} routes to an internet gateway, and what runs there gets no public address.`;
        yield { severity, path, message, fix: "Use a private subnet with a route to a NAT gateway." };
      }
    }
  },
};

/** The subnets that nodes run in. `network.subnetIds` is left out if every node group and Fargate profile names its own. */
function subnetsInUse({ deployment, spec }: AwsAccount): Setting[] {
  if (spec.existing) return [];
  const users = [...Object.values(spec.nodeGroups), ...Object.values(spec.fargateProfiles)];
  const usesOwn = Boolean(spec.karpenter ?? spec.autoMode) || users.some(({ subnetIds }) => subnetIds === undefined);
  return deployment.settings(
    ...(usesOwn ? ["network.subnetIds"] : []),
    "nodeGroups.*.subnetIds",
    "fargateProfiles.*.subnetIds",
  );
}

export const liveNetworkRules = [zone, instanceType, network, karpenterSelector, addresses, wayOut];
