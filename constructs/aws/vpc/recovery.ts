import type { AnyMap } from "../../core/maps";
import {
  earliest,
  IDEMPOTENT,
  lookup,
  mapFew,
  textAt,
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
  readonly Routes?: { DestinationCidrBlock?: string; GatewayId?: string; NatGatewayId?: string }[];
  readonly Associations?: { readonly SubnetId?: string }[];
}

const NAT_PHASES: Record<string, Found["phase"]> = { pending: "busy", deleting: "busy", available: "ready" };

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
          ["private", "public"].some((tier) =>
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
    keys: ["route_table_id", "destination_cidr_block"],
    isUnique: true,
    async find({ route_table_id: table, destination_cidr_block: range }, search, planned) {
      const target = textAt(planned, "gateway_id") ?? textAt(planned, "nat_gateway_id");
      if (target === undefined) return [];
      const { Routes = [] } = await routeTable(search, table);
      return Routes.filter(
        (route) => route.DestinationCidrBlock === range && (route.GatewayId ?? route.NatGatewayId) === target,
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
