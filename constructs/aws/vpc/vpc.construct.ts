import { DefaultSecurityGroup, type DefaultSecurityGroupConfig } from "@cdktf/provider-aws/lib/default-security-group";
import {
  EgressOnlyInternetGateway,
  type EgressOnlyInternetGatewayConfig,
} from "@cdktf/provider-aws/lib/egress-only-internet-gateway";
import { Eip, type EipConfig } from "@cdktf/provider-aws/lib/eip";
import { FlowLog, type FlowLogConfig } from "@cdktf/provider-aws/lib/flow-log";
import { InternetGateway, type InternetGatewayConfig } from "@cdktf/provider-aws/lib/internet-gateway";
import { NatGateway, type NatGatewayConfig } from "@cdktf/provider-aws/lib/nat-gateway";
import { Route, type RouteConfig } from "@cdktf/provider-aws/lib/route";
import { RouteTable, type RouteTableConfig } from "@cdktf/provider-aws/lib/route-table";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association";
import { Subnet, type SubnetConfig } from "@cdktf/provider-aws/lib/subnet";
import { Vpc as AwsVpc, type VpcConfig } from "@cdktf/provider-aws/lib/vpc";
import type { VpcEndpoint } from "@cdktf/provider-aws/lib/vpc-endpoint";
import {
  VpcIpv4CidrBlockAssociation,
  type VpcIpv4CidrBlockAssociationConfig,
} from "@cdktf/provider-aws/lib/vpc-ipv4-cidr-block-association";
import { Fn } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { isToken, mapValues, unlessEmpty } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { guardKeptSettings } from "../../terraform/element.construct";
import { VpcEndpoints, type VpcEndpointParts } from "./endpoints.construct";
import { keptBySubnet } from "./resource-types";
import { checkNetwork } from "./rules";
import {
  hasPublicSubnets,
  isIsolated,
  vpcSchema,
  type ExistingNetworkSpec,
  type NewNetworkSpec,
  type VpcSpec,
} from "./schema";
import {
  ipv6Position,
  networkFacts,
  parentKey,
  podSubnetTags,
  sharedTags,
  slotOf,
  subnetPosition,
  subnetRange,
  type NetworkFacts,
  type Tier,
} from "./subnets";

export interface VpcParts extends VpcEndpointParts {
  vpc: VpcConfig;
  podCidr: VpcIpv4CidrBlockAssociationConfig;
  defaultSecurityGroup: DefaultSecurityGroupConfig;
  internetGateway: InternetGatewayConfig;
  egressOnlyGateway: EgressOnlyInternetGatewayConfig;
  privateSubnet: SubnetConfig;
  publicSubnet: SubnetConfig;
  podSubnet: SubnetConfig;
  controlPlaneSubnet: SubnetConfig;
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

/** What each tier is called in addresses and `Name` tags, and in `transform`. */
const SUBNETS = {
  private: { label: "private", part: "privateSubnet" },
  public: { label: "public", part: "publicSubnet" },
  pods: { label: "pods", part: "podSubnet" },
  controlPlane: { label: "control-plane", part: "controlPlaneSubnet" },
} as const;

/** A VPC with subnets in each zone, NAT or VPC endpoints, and the tags that Karpenter and load balancers look for. */
export class Vpc extends Component {
  /** The `aws_vpc` resource. */
  readonly vpc: AwsVpc;
  /** The private subnets, by zone. */
  readonly privateSubnets: Record<string, Subnet> = {};
  /** The public subnets, by zone. */
  readonly publicSubnets: Record<string, Subnet> = {};
  /** The subnets in `podCidr`, by zone. */
  readonly podSubnets: Record<string, Subnet> = {};
  /** The control plane's own subnets, by zone. */
  readonly controlPlaneSubnets: Record<string, Subnet> = {};
  /** The NAT gateways, by zone. */
  readonly natGateways: Record<string, NatGateway> = {};
  /** The `aws_vpc_endpoint` resources, by service. */
  readonly endpoints: Record<string, VpcEndpoint> = {};
  /** The route tables of the private and the pods' subnets, by zone, for routes of your own. */
  readonly privateRouteTables: Record<string, RouteTable> = {};
  /** The route table that the control plane's own subnets share. */
  readonly controlPlaneRouteTable?: RouteTable;
  /** What is known at synth. */
  readonly facts: NetworkFacts;

  private readonly spec: VpcSpec;
  private readonly transform: NonNullable<VpcProps["transform"]>;
  private publicTable?: RouteTable;
  private endpointMaker?: VpcEndpoints;

  constructor(scope: Construct, id: string, props: VpcProps) {
    super(scope, id, props);
    const spec = (this.spec = this.settings(vpcSchema, props, (network) => checkNetwork({ network })));
    this.transform = props.transform ?? {};
    this.facts = networkFacts(spec);

    this.vpc = this.add(
      AwsVpc,
      "",
      {
        cidrBlock: spec.cidr,
        assignGeneratedIpv6CidrBlock: spec.ipv6 || undefined,
        enableDnsHostnames: true,
        enableDnsSupport: true,
        tags: this.tagsFor(),
      },
      this.transform.vpc,
    );
    const { vpcId } = this;
    // Managing the default group takes its rules away, so that nothing is open by accident.
    this.add(DefaultSecurityGroup, "", { vpcId, tags: this.tagsFor("default") }, this.transform.defaultSecurityGroup);

    const zones = zonesOf(spec);
    if (hasPublicSubnets(spec)) this.addPublicSubnets(zones);
    this.addPrivateSubnets(zones);
    if (spec.controlPlaneSubnets) {
      const table = (this.controlPlaneRouteTable = this.addRouteTable(["control-plane"], "control-plane"));
      for (const zone of zones) this.controlPlaneSubnets[zone.name] = this.addSubnet("controlPlane", zone, table);
    }
    for (const service of Object.keys(spec.endpoints)) this.addEndpoint(service);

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

  /** The network's settings, with their defaults. */
  get layout(): NewNetworkSpec {
    return this.spec;
  }

  /** The network by its IDs, as a cluster in another stack takes it for `network`. */
  get ids(): ExistingNetworkSpec {
    return {
      vpcId: this.vpcId,
      subnetIds: this.privateSubnetIds,
      controlPlaneSubnetIds: unlessEmpty(Object.values(this.controlPlaneSubnets).map(({ id }) => id)),
      podSubnetIds: unlessEmpty(mapValues(this.podSubnets, ({ id }) => id)),
      isolated: isIsolated(this.spec),
    };
  }

  get privateSubnetIds(): string[] {
    return Object.values(this.privateSubnets).map(({ id }) => id);
  }

  get publicSubnetIds(): string[] {
    return Object.values(this.publicSubnets).map(({ id }) => id);
  }

  /** The route table that the public subnets share. Reading it throws on a network that has none. */
  get publicRouteTable(): RouteTable {
    if (this.publicTable) return this.publicTable;
    const message = "This network has no public subnets, and so no route table for them.";
    const fix = "Set it to true.";
    this.refuse([{ rule: "network/missing-subnets", severity: "error", path: ["publicSubnets"], message, fix }]);
  }

  /** The addresses that the private subnets' traffic leaves from. */
  get natAddresses(): string[] {
    return Object.values(this.natGateways).map(({ publicIp }) => publicIp);
  }

  /** Gives the VPC an endpoint for a service such as `ecr.api`, unless it has one or `endpoints` says `false`. */
  addEndpoint(service: string): void {
    if (this.spec.endpoints[service] === false || Object.hasOwn(this.endpoints, service)) return;
    const { cidr, podCidr, zones } = this.spec;
    this.endpointMaker ??= new VpcEndpoints(this, "endpoint", {
      vpcId: this.vpcId,
      region: zones.find((zone) => !isToken(zone))?.slice(0, -1),
      ranges: podCidr === undefined ? [cidr] : [cidr, podCidr],
      subnetIds: this.privateSubnetIds,
      routeTableIds: [...Object.values(this.privateRouteTables), this.publicTable ?? []].flat().map(({ id }) => id),
      tagsFor: (suffix) => this.tagsFor(suffix),
      transform: this.transform,
    });
    this.endpoints[service] = this.endpointMaker.addService(service);
  }

  /** Has the public subnets give each new instance a public IPv4 address. EKS refuses a node group there without it. */
  assignPublicAddresses(): void {
    for (const subnet of Object.values(this.publicSubnets)) subnet.mapPublicIpOnLaunch = true;
  }

  private addPublicSubnets(zones: readonly Zone[]): void {
    const { vpcId, spec } = this;
    const gateway = this.add(InternetGateway, "", { vpcId, tags: this.tagsFor() }, this.transform.internetGateway);
    const table = (this.publicTable = this.addRouteTable(["public"], "public"));
    this.addDefaultRoutes(
      ["public"],
      table,
      { gatewayId: gateway.id },
      spec.ipv6 ? { gatewayId: gateway.id } : undefined,
    );

    const natZone = zones.find(({ name }) => name === spec.natZone) ?? zones[0];
    for (const zone of zones) {
      const subnet = (this.publicSubnets[zone.name] = this.addSubnet("public", zone, table));
      const hasNat = spec.nat === "per-zone" || (spec.nat === "single" && zone === natZone);
      if (hasNat) this.natGateways[zone.name] = this.addNat(zone, subnet, gateway);
    }
  }

  private addPrivateSubnets(zones: readonly Zone[]): void {
    const { vpcId, spec, transform } = this;
    const [firstNat] = Object.values(this.natGateways);
    const egressOnly =
      spec.ipv6 && firstNat
        ? this.add(EgressOnlyInternetGateway, "", { vpcId, tags: this.tagsFor() }, transform.egressOnlyGateway)
        : undefined;
    const podRange =
      spec.podCidr === undefined
        ? undefined
        : this.add(VpcIpv4CidrBlockAssociation, "pods", { vpcId, cidrBlock: spec.podCidr }, transform.podCidr);

    for (const zone of zones) {
      // Each zone has a table of its own, so that going from one gateway to several only changes routes.
      const part = ["private", zone.key];
      const table = (this.privateRouteTables[zone.name] = this.addRouteTable(part, `private-${zone.name}`));
      const nat = this.natGateways[zone.name] ?? firstNat;
      if (nat)
        this.addDefaultRoutes(
          part,
          table,
          { natGatewayId: nat.id },
          egressOnly && { egressOnlyGatewayId: egressOnly.id },
        );
      this.privateSubnets[zone.name] = this.addSubnet("private", zone, table);
      // With the ID taken from the association, the subnet waits for its range.
      if (podRange) this.podSubnets[zone.name] = this.addSubnet("pods", zone, table, podRange.vpcId);
    }
  }

  private addSubnet(tier: Tier, zone: Zone, table: RouteTable, vpcId = this.vpcId): Subnet {
    const { spec } = this;
    const { label, part } = SUBNETS[tier];
    const slot = slotOf(spec.zones, zone.position);
    const [ipv4, ipv6] = [subnetPosition(tier, slot), ipv6Position(tier, slot)];
    const parent = spec[parentKey(tier)] ?? spec.cidr;
    const subnet = this.add(
      Subnet,
      [label, zone.key],
      {
        vpcId,
        availabilityZone: zone.name,
        cidrBlock: subnetRange(spec, tier, zone.position) ?? Fn.cidrsubnet(parent, ipv4.bits, ipv4.index),
        ...(spec.ipv6 && {
          ipv6CidrBlock: Fn.cidrsubnet(this.vpc.ipv6CidrBlock, ipv6.bits, ipv6.index),
          assignIpv6AddressOnCreation: true,
        }),
        tags: { Name: `${spec.name}-${label}-${zone.name}`, ...this.subnetTags(tier) },
      },
      this.transform[part],
    );
    guardKeptSettings(subnet, keptBySubnet);
    this.add(RouteTableAssociation, [label, zone.key], { subnetId: subnet.id, routeTableId: table.id });
    return subnet;
  }

  private subnetTags(tier: Tier): Readonly<Record<string, string>> {
    if (tier === "private" || tier === "public") return this.facts[`${tier}SubnetTags`];
    return { ...sharedTags(this.spec), ...(tier === "pods" && podSubnetTags(this.spec.name)) };
  }

  private addNat(zone: Zone, subnet: Subnet, gateway: InternetGateway): NatGateway {
    // An internet gateway cannot be detached while the VPC has a public address in use.
    const shared = { tags: this.tagsFor(zone.name), dependsOn: [gateway] };
    const address = this.add(Eip, ["nat", zone.key], { domain: "vpc", ...shared }, this.transform.natAddress);
    const config = { allocationId: address.id, subnetId: subnet.id, ...shared };
    return this.add(NatGateway, zone.key, config, this.transform.natGateway);
  }

  private addRouteTable(part: string[], suffix: string): RouteTable {
    return this.add(RouteTable, part, { vpcId: this.vpcId, tags: this.tagsFor(suffix) }, this.transform.routeTable);
  }

  private addDefaultRoutes(
    part: string[],
    table: RouteTable,
    ipv4: Partial<RouteConfig>,
    ipv6?: Partial<RouteConfig>,
  ): void {
    const routeTableId = table.id;
    this.add(Route, part, { routeTableId, destinationCidrBlock: "0.0.0.0/0", ...ipv4 }, this.transform.route);
    if (ipv6 === undefined) return;
    this.add(
      Route,
      ["ipv6", ...part],
      { routeTableId, destinationIpv6CidrBlock: "::/0", ...ipv6 },
      this.transform.route,
    );
  }

  private tagsFor(...suffixes: string[]): Record<string, string> {
    return { ...sharedTags(this.spec), Name: [this.spec.name, ...suffixes].join("-") };
  }
}

/** The zones, each once and in an order that does not depend on how they were listed. */
function zonesOf({ zones }: VpcSpec): Zone[] {
  return zones
    .map((name, position) => ({ name, position, key: isToken(name) ? `zone-${position + 1}` : name }))
    .filter(({ name, position }) => zones.indexOf(name) === position)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
}
