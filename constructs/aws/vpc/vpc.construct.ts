import { DefaultSecurityGroup, type DefaultSecurityGroupConfig } from "@cdktf/provider-aws/lib/default-security-group";
import { Eip, type EipConfig } from "@cdktf/provider-aws/lib/eip";
import { FlowLog, type FlowLogConfig } from "@cdktf/provider-aws/lib/flow-log";
import { InternetGateway, type InternetGatewayConfig } from "@cdktf/provider-aws/lib/internet-gateway";
import { NatGateway, type NatGatewayConfig } from "@cdktf/provider-aws/lib/nat-gateway";
import { Route, type RouteConfig } from "@cdktf/provider-aws/lib/route";
import { RouteTable, type RouteTableConfig } from "@cdktf/provider-aws/lib/route-table";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association";
import { Subnet, type SubnetConfig } from "@cdktf/provider-aws/lib/subnet";
import { Vpc as AwsVpc, type VpcConfig } from "@cdktf/provider-aws/lib/vpc";
import { Fn } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { isToken } from "../../core/tokens";
import { checkNetwork } from "./rules";
import { networkFacts, type NetworkFacts } from "./facts";
import { slotOf, subnetPosition, subnetRange, vpcSchema, type Tier, type VpcSpec } from "./schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";

export interface VpcParts {
  vpc: VpcConfig;
  defaultSecurityGroup: DefaultSecurityGroupConfig;
  internetGateway: InternetGatewayConfig;
  privateSubnet: SubnetConfig;
  publicSubnet: SubnetConfig;
  natAddress: EipConfig;
  natGateway: NatGatewayConfig;
  routeTable: RouteTableConfig;
  route: RouteConfig;
  flowLog: FlowLogConfig;
}

export type VpcProps = z.input<typeof vpcSchema> & ComponentProps<VpcParts>;

interface Zone {
  readonly name: string;
  /** What stands for the zone in addresses: its name, or its place in the list when that is a token. */
  readonly key: string;
  readonly position: number;
}

/** A VPC with a public and a private subnet in each zone, NAT, and the tags that Karpenter and load balancers look for. */
export class Vpc extends Component {
  /** The `aws_vpc` resource. */
  readonly vpc: AwsVpc;
  /** The private subnets, by zone. */
  readonly privateSubnets: Record<string, Subnet> = {};
  /** The public subnets, by zone. */
  readonly publicSubnets: Record<string, Subnet> = {};
  /** The NAT gateways, by zone. */
  readonly natGateways: Record<string, NatGateway> = {};
  /** The private subnets' route tables, by zone, for routes of your own. */
  readonly privateRouteTables: Record<string, RouteTable> = {};
  /** The route table that the public subnets share. */
  readonly publicRouteTable: RouteTable;
  /** What is known at synth. */
  readonly facts: NetworkFacts;

  private readonly spec: VpcSpec;
  private readonly transform: NonNullable<VpcProps["transform"]>;

  constructor(scope: Construct, id: string, props: VpcProps) {
    super(scope, id, props);
    const spec = (this.spec = this.settings(vpcSchema, props, (network) => checkNetwork({ network })));
    this.transform = props.transform ?? {};
    this.facts = networkFacts(spec);

    this.vpc = this.add(
      AwsVpc,
      "",
      { cidrBlock: spec.cidr, enableDnsHostnames: true, enableDnsSupport: true, tags: this.tagsFor() },
      this.transform.vpc,
    );
    const vpcId = this.vpc.id;
    // Managing the default group takes its rules away, so that nothing is open by accident.
    this.add(DefaultSecurityGroup, "", { vpcId, tags: this.tagsFor("default") }, this.transform.defaultSecurityGroup);
    const gateway = this.add(InternetGateway, "", { vpcId, tags: this.tagsFor() }, this.transform.internetGateway);
    this.publicRouteTable = this.addRouteTable(["public"], this.tagsFor("public"), { gatewayId: gateway.id });

    const zones = zonesOf(spec);
    const natZone = zones.find(({ name }) => name === spec.natZone) ?? zones[0];
    for (const zone of zones) {
      const subnet = (this.publicSubnets[zone.name] = this.addSubnet("public", zone, this.publicRouteTable));
      if (spec.nat === "per-zone" || zone === natZone) this.natGateways[zone.name] = this.addNat(zone, subnet, gateway);
    }
    for (const zone of zones) {
      // Each zone has a table of its own, so that going from one gateway to several only changes routes.
      const natGatewayId = (this.natGateways[zone.name] ?? this.natGateways[natZone?.name ?? ""])?.id;
      const table = this.addRouteTable(["private", zone.key], this.tagsFor("private", zone.name), { natGatewayId });
      this.privateRouteTables[zone.name] = table;
      this.privateSubnets[zone.name] = this.addSubnet("private", zone, table);
    }

    if (spec.flowLogsBucketArn !== undefined) {
      const destination = { logDestinationType: "s3", logDestination: spec.flowLogsBucketArn };
      this.add(
        FlowLog,
        "",
        { vpcId, trafficType: "ALL", ...destination, tags: this.tagsFor() },
        this.transform.flowLog,
      );
    }
  }

  get vpcId(): string {
    return this.vpc.id;
  }

  get cidr(): string {
    return this.spec.cidr;
  }

  get privateSubnetIds(): string[] {
    return Object.values(this.privateSubnets).map(({ id }) => id);
  }

  get publicSubnetIds(): string[] {
    return Object.values(this.publicSubnets).map(({ id }) => id);
  }

  /** The addresses that the private subnets' traffic leaves from. */
  get natAddresses(): string[] {
    return Object.values(this.natGateways).map(({ publicIp }) => publicIp);
  }

  private addSubnet(tier: Tier, zone: Zone, table: RouteTable): Subnet {
    const { bits, index } = subnetPosition(tier, slotOf(this.spec.zones, zone.position));
    const subnet = this.add(
      Subnet,
      [tier, zone.key],
      {
        vpcId: this.vpc.id,
        availabilityZone: zone.name,
        cidrBlock: subnetRange(this.spec, tier, zone.position) ?? Fn.cidrsubnet(this.spec.cidr, bits, index),
        tags: { Name: `${this.spec.name}-${tier}-${zone.name}`, ...this.facts[`${tier}SubnetTags`] },
      },
      this.transform[`${tier}Subnet`],
    );
    this.add(RouteTableAssociation, [tier, zone.key], { subnetId: subnet.id, routeTableId: table.id });
    return subnet;
  }

  private addNat(zone: Zone, subnet: Subnet, gateway: InternetGateway): NatGateway {
    // An internet gateway cannot be detached while the VPC has a public address in use.
    const shared = { tags: this.tagsFor(zone.name), dependsOn: [gateway] };
    const address = this.add(Eip, ["nat", zone.key], { domain: "vpc", ...shared }, this.transform.natAddress);
    const config = { allocationId: address.id, subnetId: subnet.id, ...shared };
    return this.add(NatGateway, zone.key, config, this.transform.natGateway);
  }

  private addRouteTable(part: string[], tags: Record<string, string>, target: Partial<RouteConfig>): RouteTable {
    const table = this.add(RouteTable, part, { vpcId: this.vpc.id, tags }, this.transform.routeTable);
    const route = { routeTableId: table.id, destinationCidrBlock: "0.0.0.0/0", ...target };
    this.add(Route, part, route, this.transform.route);
    return table;
  }

  private tagsFor(...suffixes: string[]): Record<string, string> {
    const { "karpenter.sh/discovery": discovery, ...tags } = this.spec.tags;
    return { ...tags, Name: [this.spec.name, ...suffixes].join("-") };
  }
}

/** The zones, each once and in an order that does not depend on how they were listed. */
function zonesOf({ zones }: VpcSpec): Zone[] {
  return zones
    .map((name, position) => ({ name, position, key: isToken(name) ? `zone-${position + 1}` : name }))
    .filter(({ name, position }) => zones.indexOf(name) === position)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
}
