import type { AnyMap } from "../../core";
import type { ResourceTypes } from "../../kubernetes/resource-types";
import { added, isNew } from "../../terraform/hazards";
import { attributes, type KeptSetting } from "../../terraform/resource-type";

/** Terraform updates the VPC before its subnets, and EC2 refuses to take a range from a VPC while a subnet has a part of it. */
export function keptBySubnet({ ipv6_ipam_pool_id: pool, ipv6_native: isNative }: AnyMap): KeptSetting[] {
  const message =
    'The subnets keep their IPv6 ranges, so the VPC cannot give up its own. Write "ipv6: true" under network, or destroy the cluster first.';
  return pool || isNative ? [] : [{ attribute: "ipv6_cidr_block", only: { "": [] }, message }];
}

export const vpcTypes: ResourceTypes = {
  resources: {
    aws_default_security_group: { replacedBy: ["vpc_id?"] },
    aws_egress_only_internet_gateway: { replacedBy: ["vpc_id"] },
    aws_eip: {
      replacedBy: attributes("domain? address public_ipv4_pool? ipam_pool_id? network_border_group?"),
      loss: "Its address is released.",
    },
    aws_flow_log: {
      replacedBy: attributes(`vpc_id subnet_id eni_id transit_gateway_id transit_gateway_attachment_id traffic_type
        log_destination? log_destination_type log_format? iam_role_arn deliver_cross_account_role
        max_aggregation_interval destination_options regional_nat_gateway_id`),
    },
    aws_internet_gateway: { replacedBy: [] },
    aws_nat_gateway: { replacedBy: attributes("subnet_id allocation_id connectivity_type private_ip?") },
    aws_route: {
      replacedBy: attributes(
        "route_table_id destination_cidr_block destination_ipv6_cidr_block destination_prefix_list_id",
      ),
    },
    aws_route_table: { replacedBy: ["vpc_id"] },
    aws_route_table_association: { replacedBy: attributes("subnet_id gateway_id") },
    aws_security_group: { replacedBy: attributes("name? name_prefix? description vpc_id?") },
    aws_subnet: {
      replacedBy: attributes(`vpc_id cidr_block availability_zone? availability_zone_id? ipv6_native outpost_arn
        ipv4_ipam_pool_id ipv4_netmask_length ipv6_ipam_pool_id ipv6_netmask_length ipv6_cidr_block?`),
      // A subnet without a range can be given one.
      inPlace: { ipv6_cidr_block: ({ before }) => !before },
      kept: keptBySubnet,
      risk: (edit) =>
        !isNew(edit) && added(edit, "map_public_ip_on_launch").includes("true")
          ? "Every new instance in this subnet gets a public address."
          : undefined,
    },
    aws_vpc: { replacedBy: attributes("cidr_block? instance_tenancy ipv4_ipam_pool_id ipv4_netmask_length") },
    aws_vpc_endpoint: {
      replacedBy: attributes(`vpc_id service_name vpc_endpoint_type service_region? resource_configuration_arn
        service_network_arn dns_options.private_dns_preference? dns_options.private_dns_specified_domains?`),
      loss: "Without NAT, nothing in the VPC can reach that service any more.",
    },
    aws_vpc_ipv4_cidr_block_association: {
      replacedBy: attributes("vpc_id cidr_block? ipv4_ipam_pool_id ipv4_netmask_length"),
    },
  },
};
