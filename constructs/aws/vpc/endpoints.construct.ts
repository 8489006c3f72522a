import { DataAwsPartition } from "@cdktf/provider-aws/lib/data-aws-partition";
import { DataAwsRegion } from "@cdktf/provider-aws/lib/data-aws-region";
import { DataAwsVpcEndpointService } from "@cdktf/provider-aws/lib/data-aws-vpc-endpoint-service";
import { SecurityGroup, type SecurityGroupConfig } from "@cdktf/provider-aws/lib/security-group";
import { SecurityGroupRule } from "@cdktf/provider-aws/lib/security-group-rule";
import { VpcEndpoint, type VpcEndpointConfig } from "@cdktf/provider-aws/lib/vpc-endpoint";
import type { Construct } from "constructs";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { applyTransform } from "../../terraform/transform";
import { partitionFor } from "../names";
import { GATEWAY_SERVICES } from "./schema";

export interface VpcEndpointParts {
  vpcEndpoint: VpcEndpointConfig;
  endpointSecurityGroup: SecurityGroupConfig;
}

interface VpcEndpointsProps extends ComponentProps<VpcEndpointParts> {
  readonly vpcId: string;
  /** The region, when synth knows it. */
  readonly region?: string;
  /** The ranges that may call an interface endpoint. */
  readonly ranges: string[];
  readonly subnetIds: string[];
  readonly routeTableIds: string[];
  readonly tagsFor: (suffix: string) => Record<string, string>;
}

const USUAL_PREFIX = "com.amazonaws";

/** A VPC's endpoints for AWS services, and the security group that they share. */
export class VpcEndpoints extends Component {
  private securityGroup?: SecurityGroup;
  private place?: { readonly region: string; readonly prefix: string };

  constructor(
    scope: Construct,
    id: string,
    private readonly props: VpcEndpointsProps,
  ) {
    super(scope, id, props);
  }

  addService(service: string): VpcEndpoint {
    const { vpcId, subnetIds, routeTableIds, tagsFor, transform } = this.props;
    const vpcEndpointType = GATEWAY_SERVICES.includes(service) ? "Gateway" : "Interface";
    const attachment =
      vpcEndpointType === "Gateway"
        ? { routeTableIds }
        : { subnetIds, securityGroupIds: [this.sharedSecurityGroup().id], privateDnsEnabled: true };
    const serviceName = this.serviceName(service, vpcEndpointType);
    return this.add(
      VpcEndpoint,
      service.replaceAll(".", "-"),
      { vpcId, serviceName, vpcEndpointType, ...attachment, tags: tagsFor(service) },
      (config) => applyTransform(config, service, transform?.vpcEndpoint),
    );
  }

  /** Outside `amazonaws.com`, some services' names start with the partition's domain and some do not, so EC2 is asked. */
  private serviceName(service: string, serviceType: string): string {
    const { region } = this.props;
    if (region !== undefined && partitionFor(region).dnsSuffix === "amazonaws.com") {
      return `${USUAL_PREFIX}.${region}.${service}`;
    }
    const place = (this.place ??= {
      region: region ?? this.add(DataAwsRegion, "", {}).region,
      prefix: this.add(DataAwsPartition, "", {}).reverseDnsPrefix,
    });
    const values = [USUAL_PREFIX, place.prefix].map((prefix) => `${prefix}.${place.region}.${service}`);
    const filter = [{ name: "service-name", values }];
    return this.add(DataAwsVpcEndpointService, service.replaceAll(".", "-"), { serviceType, filter }).serviceName;
  }

  private sharedSecurityGroup(): SecurityGroup {
    if (this.securityGroup) return this.securityGroup;
    const { vpcId, ranges, tagsFor, transform } = this.props;
    const config = { vpcId, name: "vpc-endpoints", description: "VPC endpoints", tags: tagsFor("endpoints") };
    const group = (this.securityGroup = this.add(SecurityGroup, "", config, transform?.endpointSecurityGroup));
    this.add(SecurityGroupRule, "https", {
      securityGroupId: group.id,
      description: "HTTPS from the VPC",
      type: "ingress",
      protocol: "tcp",
      fromPort: 443,
      toPort: 443,
      cidrBlocks: ranges,
    });
    return group;
  }
}
