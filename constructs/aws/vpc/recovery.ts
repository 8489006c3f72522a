import type { AnyMap } from "../../core";
import {
  earliest,
  IDEMPOTENT,
  lookup,
  mapFew,
  attributeText,
  type Found,
  type Lookups,
  type Search,
} from "../../terraform/recovery";
import { describe, hasOnlyPlannedTags, isTagged, type Tags } from "../lookups";

interface Tagged {
  readonly Tags?: Tags;
}

interface Subnet extends Tagged {
  readonly SubnetId: string;
  readonly AvailabilityZone: string;
}

interface NatGateway extends Tagged {
  readonly NatGatewayId: string;
  readonly State: string;
  readonly CreateTime: string;
  readonly NatGatewayAddresses: { readonly AllocationId?: string }[];
}

interface RouteTable extends Tagged {
  readonly RouteTableId: string;
  readonly Routes?: Readonly<Record<string, string | undefined>>[];
  readonly Associations?: { readonly SubnetId?: string }[];
}

interface Permission {
  readonly IpProtocol: string;
  readonly FromPort?: number;
  readonly ToPort?: number;
  readonly IpRanges?: { readonly CidrIp: string }[];
  readonly Ipv6Ranges?: { readonly CidrIpv6: string }[];
  readonly UserIdGroupPairs?: { readonly GroupId: string }[];
}

const NAT_PHASES: Record<string, Found["phase"]> = { pending: "busy", deleting: "busy", available: "ready" };
const ENDPOINT_PHASES: Record<string, Found["phase"]> = { ...NAT_PHASES, failed: "failed" };

export const vpcLookups: Lookups = {
  aws_vpc: lookup({
    keys: ["cidr_block", "tags.Name"],
    isUnique: false,
    async find({ cidr_block, "tags.Name": name }, search, planned) {
      const vpcs = await tagged<{ VpcId: string }>(search, "Vpcs", { cidr: cidr_block }, planned);
      return mapFew(vpcs, async ({ VpcId: id, Tags }): Promise<Found[]> => {
        const inside = { "vpc-id": id };
        const madeAt = earliest((await natGateways(search, inside)).map(({ CreateTime }) => CreateTime));
        if (madeAt !== undefined) return [{ id, madeAt, isUsed: true }];
        const isUsed = (await describe(search, "NetworkInterfaces", inside)).length > 0;
        const subnets = await describe<Subnet>(search, "Subnets", inside);
        const areOurs = subnets.every((subnet) =>
          ["private", "public", "pods", "control-plane"].some((tier) =>
            isTagged(subnet.Tags, { Name: `${name}-${tier}-${subnet.AvailabilityZone}` }),
          ),
        );
        return [{ id, isUsed, isExact: areOurs && hasOnlyPlannedTags(Tags, planned) }];
      });
    },
  }),

  aws_internet_gateway: lookup({
    keys: ["vpc_id", "tags.Name"],
    isUnique: false,
    async find({ vpc_id }, search, planned) {
      type Gateway = { InternetGatewayId: string; Attachments?: { VpcId: string }[] };
      const gateways = await tagged<Gateway>(search, "InternetGateways", {}, planned);
      return gateways.map(({ InternetGatewayId: id, Attachments = [], Tags }) => ({
        id,
        isUsed: Attachments.length > 0,
        isExact: hasOnlyPlannedTags(Tags, planned),
        isOnOurs: Attachments[0]?.VpcId === vpc_id && search.holds("aws_vpc", vpc_id),
      }));
    },
  }),

  aws_subnet: lookup({
    keys: ["vpc_id", "cidr_block"],
    isUnique: true,
    async find({ vpc_id, cidr_block }, search, planned) {
      const filters = { "vpc-id": vpc_id, "cidr-block": cidr_block };
      const subnets = await tagged<Subnet>(search, "Subnets", filters, planned);
      return subnets.map(({ SubnetId: id }) => ({ id, isOnOurs: search.holds("aws_vpc", vpc_id) }));
    },
  }),

  aws_route_table: lookup({
    keys: ["vpc_id", "tags.Name"],
    isUnique: false,
    async find({ vpc_id }, search, planned) {
      const tables = await tagged<RouteTable>(search, "RouteTables", { "vpc-id": vpc_id }, planned);
      return tables.map(({ RouteTableId: id }) => ({ id, isOnOurs: search.holds("aws_vpc", vpc_id) }));
    },
  }),

  aws_route: lookup({
    keys: ["route_table_id"],
    optionalKeys: ["destination_cidr_block", "destination_ipv6_cidr_block"],
    isUnique: true,
    async find({ route_table_id: table }, search, planned) {
      const range =
        attributeText(planned, "destination_cidr_block") ?? attributeText(planned, "destination_ipv6_cidr_block");
      const [target] = ["gateway_id", "nat_gateway_id", "egress_only_gateway_id"].flatMap(
        (key) => attributeText(planned, key) ?? [],
      );
      if (range === undefined || target === undefined) return [];
      const { Routes = [] } = await routeTable(search, table);
      return Routes.filter(
        (route) =>
          (route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock) === range &&
          [route.GatewayId, route.NatGatewayId, route.EgressOnlyInternetGatewayId].includes(target),
      ).map(() => ({ id: `${table}_${range}`, isOnOurs: search.holds("aws_route_table", table) }));
    },
  }),

  aws_route_table_association: lookup({
    keys: ["route_table_id", "subnet_id"],
    isUnique: true,
    async find({ route_table_id: table, subnet_id: subnet }, search) {
      const { Associations = [] } = await routeTable(search, table);
      const isOnOurs = search.holds("aws_subnet", subnet) || search.holds("aws_route_table", table);
      return Associations.filter((one) => one.SubnetId === subnet).map(() => ({ id: `${subnet}/${table}`, isOnOurs }));
    },
  }),

  aws_eip: lookup({
    keys: ["tags.Name"],
    isUnique: false,
    async find(_, search, planned) {
      const addresses = await tagged<{ AllocationId: string; AssociationId?: string }>(
        search,
        "Addresses",
        {},
        planned,
      );
      const gateways = addresses.length === 0 ? [] : await natGateways(search, {});
      return addresses.map(({ AllocationId: id, AssociationId, Tags }) => {
        const gateway = gateways.find((one) => usesAddress(one, id));
        const isUsed = Boolean(gateway ?? AssociationId);
        return { id, isUsed, isExact: hasOnlyPlannedTags(Tags, planned), madeAt: gateway?.CreateTime };
      });
    },
  }),

  aws_nat_gateway: lookup({
    keys: ["subnet_id", "allocation_id"],
    isUnique: true,
    isSlow: true,
    async find({ subnet_id, allocation_id }, search) {
      const gateways = await natGateways(search, { "subnet-id": subnet_id });
      return gateways
        .filter((gateway) => usesAddress(gateway, allocation_id))
        .map(({ NatGatewayId: id, State, CreateTime: madeAt }) => ({
          id,
          phase: NAT_PHASES[State],
          isOnOurs: search.holds("aws_eip", allocation_id),
          madeAt,
        }));
    },
  }),

  aws_flow_log: lookup({
    keys: ["vpc_id", "log_destination"],
    isUnique: true,
    async find({ vpc_id, log_destination }, search) {
      type FlowLog = { FlowLogId: string; LogDestination?: string };
      const logs = await describe<FlowLog>(search, "FlowLogs", { "resource-id": vpc_id });
      return logs
        .filter(({ LogDestination }) => LogDestination === log_destination)
        .map(({ FlowLogId: id }) => ({ id, isOnOurs: search.holds("aws_vpc", vpc_id) }));
    },
  }),

  aws_egress_only_internet_gateway: lookup({
    keys: ["vpc_id"],
    isUnique: true,
    async find({ vpc_id }, search) {
      type Gateway = { EgressOnlyInternetGatewayId: string; Attachments?: { VpcId: string }[] };
      return (await describe<Gateway>(search, "EgressOnlyInternetGateways", {}))
        .filter(({ Attachments = [] }) => Attachments.some(({ VpcId }) => VpcId === vpc_id))
        .map(({ EgressOnlyInternetGatewayId: id }) => ({ id, isOnOurs: search.holds("aws_vpc", vpc_id) }));
    },
  }),

  aws_vpc_ipv4_cidr_block_association: lookup({
    keys: ["vpc_id", "cidr_block"],
    isUnique: true,
    async find({ vpc_id, cidr_block }, search) {
      type Association = { AssociationId: string; CidrBlock: string; CidrBlockState: { State: string } };
      const [vpc] = await describe<{ CidrBlockAssociationSet?: Association[] }>(search, "Vpcs", { "vpc-id": vpc_id });
      return (vpc?.CidrBlockAssociationSet ?? [])
        .filter(
          ({ CidrBlock, CidrBlockState }) => CidrBlock === cidr_block && CidrBlockState.State.startsWith("associat"),
        )
        .map(({ AssociationId: id }) => ({ id, isOnOurs: search.holds("aws_vpc", vpc_id) }));
    },
  }),

  aws_vpc_endpoint: lookup({
    keys: ["vpc_id", "service_name", "tags.Name"],
    // A second one fails only where both claim the service's DNS name or the same route table.
    isUnique: false,
    isSlow: true,
    async find({ vpc_id, service_name }, search, planned) {
      type Endpoint = { VpcEndpointId: string; ServiceName: string; State: string; CreationTimestamp: string };
      return (await tagged<Endpoint>(search, "VpcEndpoints", { "vpc-id": vpc_id }, planned))
        .filter(({ ServiceName, State }) => ServiceName === service_name && State.toLowerCase() in ENDPOINT_PHASES)
        .map(({ VpcEndpointId: id, State, CreationTimestamp: madeAt }) => ({
          id,
          phase: ENDPOINT_PHASES[State.toLowerCase()],
          isOnOurs: search.holds("aws_vpc", vpc_id),
          madeAt,
        }));
    },
  }),

  aws_security_group: lookup({
    keys: ["vpc_id", "name"],
    isUnique: true,
    async find({ vpc_id, name }, search, planned) {
      const groups = await tagged<{ GroupId: string }>(
        search,
        "SecurityGroups",
        { "vpc-id": vpc_id, "group-name": name },
        planned,
      );
      return groups.map(({ GroupId: id, Tags }) => ({
        id,
        isOnOurs: search.holds("aws_vpc", vpc_id),
        isExact: hasOnlyPlannedTags(Tags, planned),
      }));
    },
  }),

  aws_security_group_rule: lookup({
    keys: ["security_group_id", "type", "protocol"],
    optionalKeys: ["from_port", "to_port", "cidr_blocks", "ipv6_cidr_blocks", "source_security_group_id", "self"],
    isUnique: true,
    async find({ security_group_id: group, type, protocol }, search, planned) {
      type Group = Record<"IpPermissions" | "IpPermissionsEgress", Permission[] | undefined>;
      const [found] = await describe<Group>(search, "SecurityGroups", { "group-id": group });
      const { from_port: from, to_port: to } = planned;
      // A rule for all protocols has no ports.
      const open = (found?.[type === "ingress" ? "IpPermissions" : "IpPermissionsEgress"] ?? [])
        .filter(
          ({ IpProtocol, FromPort, ToPort }) =>
            IpProtocol === protocol && (protocol === "-1" || (FromPort === from && ToPort === to)),
        )
        .flatMap(sourcesOf);
      const sources = ["cidr_blocks", "ipv6_cidr_blocks", "source_security_group_id"].flatMap(
        (key) => planned[key] || [],
      ) as string[];
      const wanted = planned.self ? [...sources, group] : sources;
      if (wanted.length === 0 || !wanted.every((source) => open.includes(source))) return [];
      const isOnOurs =
        search.holds("aws_security_group", group) ||
        search.holds("aws_eks_cluster", group, "vpc_config.0.cluster_security_group_id");
      const id = [
        group,
        type,
        protocol === "-1" ? "all" : protocol,
        from,
        to,
        ...(planned.self ? ["self"] : []),
        ...sources,
      ];
      return [{ id: id.join("_"), isOnOurs }];
    },
  }),

  aws_default_security_group: IDEMPOTENT,
};

async function tagged<Item>(
  search: Search,
  list: string,
  filters: Record<string, string>,
  { tags }: AnyMap,
): Promise<(Item & Tagged)[]> {
  return (await describe<Item & Tagged>(search, list, filters)).filter(({ Tags }) => isTagged(Tags, tags));
}

/** One that has failed or is deleted stays listed for a while, and holds no address. */
async function natGateways(search: Search, filters: Record<string, string>): Promise<NatGateway[]> {
  return (await describe<NatGateway>(search, "NatGateways", filters)).filter(({ State }) => State in NAT_PHASES);
}

function usesAddress({ NatGatewayAddresses }: NatGateway, allocationId: string): boolean {
  return NatGatewayAddresses.some(({ AllocationId }) => AllocationId === allocationId);
}

async function routeTable(search: Search, id: string): Promise<Partial<RouteTable>> {
  return (await describe<RouteTable>(search, "RouteTables", { "route-table-id": id }))[0] ?? {};
}

function sourcesOf({ IpRanges = [], Ipv6Ranges = [], UserIdGroupPairs = [] }: Permission): string[] {
  return [
    ...IpRanges.map(({ CidrIp }) => CidrIp),
    ...Ipv6Ranges.map(({ CidrIpv6 }) => CidrIpv6),
    ...UserIdGroupPairs.map(({ GroupId }) => GroupId),
  ];
}
