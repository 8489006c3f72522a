import { actions, ec2Type, passRoleTo, type DeployPermissions } from "../deploy-permissions";

const RULES = `AuthorizeSecurityGroupIngress AuthorizeSecurityGroupEgress RevokeSecurityGroupIngress RevokeSecurityGroupEgress
  UpdateSecurityGroupRuleDescriptionsIngress UpdateSecurityGroupRuleDescriptionsEgress`;
/** Before it deletes a subnet or a security group, the provider removes the interfaces that were left in it. */
const LEFT_INTERFACES = "DetachNetworkInterface DeleteNetworkInterface";

export const vpcPermissions: DeployPermissions = {
  aws_vpc: ec2Type("CreateVpc ModifyVpcAttribute AssociateVpcCidrBlock DisassociateVpcCidrBlock DeleteVpc"),
  aws_vpc_ipv4_cidr_block_association: ec2Type("AssociateVpcCidrBlock DisassociateVpcCidrBlock"),
  aws_subnet: ec2Type(
    `CreateSubnet ModifySubnetAttribute AssociateSubnetCidrBlock DisassociateSubnetCidrBlock DeleteSubnet ${LEFT_INTERFACES}`,
  ),
  aws_internet_gateway: ec2Type(
    "CreateInternetGateway AttachInternetGateway DetachInternetGateway DeleteInternetGateway",
  ),
  aws_egress_only_internet_gateway: ec2Type("CreateEgressOnlyInternetGateway DeleteEgressOnlyInternetGateway"),
  aws_eip: ec2Type("AllocateAddress DisassociateAddress ReleaseAddress"),
  aws_nat_gateway: ec2Type("CreateNatGateway DeleteNatGateway"),
  aws_route_table: ec2Type("CreateRouteTable DisassociateRouteTable DeleteRouteTable"),
  aws_route_table_association: ec2Type("AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable"),
  aws_route: ec2Type("CreateRoute ReplaceRoute DeleteRoute"),
  aws_security_group: ec2Type(`CreateSecurityGroup DeleteSecurityGroup ${RULES} ${LEFT_INTERFACES}`),
  aws_default_security_group: ec2Type(RULES),
  aws_security_group_rule: ec2Type(RULES),
  aws_ec2_tag: ec2Type("CreateTags"),
  aws_vpc_endpoint: {
    ...ec2Type("CreateVpcEndpoint ModifyVpcEndpoint DeleteVpcEndpoints"),
    // For an endpoint's private DNS name.
    also: () => [{ actions: ["route53:AssociateVPCWithHostedZone"], resources: ["*"] }],
  },
  "data.aws_vpc_endpoint_service": { read: ["ec2:Describe*"] },
  aws_flow_log: {
    ...ec2Type("CreateFlowLogs DeleteFlowLogs"),
    also: (scope) => [
      passRoleTo(scope, "vpc-flow-logs"),
      { actions: actions("logs", "CreateLogDelivery DeleteLogDelivery"), resources: ["*"] },
    ],
  },
};
