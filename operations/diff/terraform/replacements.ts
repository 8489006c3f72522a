// Which attributes make a provider replace a resource. Provider schemas do not say, so the end-to-end test of `diff`
// plans an edit of each attribute with the real providers, and fails where this table differs.
import { cidr, contains, parseRange } from "../../../constructs/core/cidr";
import {
  asSets,
  fieldOf,
  isSame,
  touches,
  unsets,
  valuesAt,
  type Difference,
} from "../../../constructs/core/differences";

const within = (block: string, attributes: string): string => attributes.replace(/\S+/g, `${block}.$&`);

const FIXED_ON_GKE_NODES = `spot preemptible service_account? oauth_scopes? metadata? guest_accelerator? boot_disk_kms_key
  shielded_instance_config min_cpu_platform? local_ssd_count? local_ssd_encryption_mode local_nvme_ssd_block_config
  ephemeral_storage_local_ssd_config enable_confidential_storage flex_start max_run_duration node_group
  advanced_machine_features host_maintenance_policy reservation_affinity secondary_boot_disks sole_tenant_config`;

/**
 * Attributes are parted by spaces. A `?` marks one that the provider computes: taken out of the configuration, it keeps
 * its value. A new `region` or `project` replaces a resource of any type.
 */
const TABLE: Readonly<Record<string, string>> = {
  aws_autoscaling_group_tag: "autoscaling_group_name tag.key",
  aws_cloudwatch_event_rule: "name? name_prefix? event_bus_name",
  aws_cloudwatch_event_target: "rule target_id? event_bus_name",
  aws_cloudwatch_log_group: "name? name_prefix? log_group_class?",
  aws_cloudwatch_metric_alarm: "alarm_name",
  aws_default_security_group: "vpc_id?",
  aws_ec2_tag: "resource_id key",
  aws_eip: "domain? address public_ipv4_pool? ipam_pool_id? network_border_group?",
  aws_eks_access_entry: "cluster_name principal_arn type",
  aws_eks_access_policy_association: "cluster_name principal_arn policy_arn access_scope",
  aws_eks_addon: "cluster_name addon_name",
  aws_eks_cluster: `name role_arn bootstrap_self_managed_addons access_config.bootstrap_cluster_creator_admin_permissions
    outpost_config encryption_config
    ${within("kubernetes_network_config", "ip_family? service_ipv4_cidr?")}`,
  aws_eks_fargate_profile: "cluster_name fargate_profile_name pod_execution_role_arn selector subnet_ids",
  aws_eks_node_group: `cluster_name node_group_name? node_group_name_prefix? node_role_arn ami_type? capacity_type? disk_size?
    instance_types? subnet_ids remote_access launch_template.id? launch_template.name?`,
  aws_eks_pod_identity_association: "cluster_name namespace service_account",
  aws_flow_log: `vpc_id subnet_id eni_id transit_gateway_id transit_gateway_attachment_id traffic_type log_destination?
    log_destination_type log_format? iam_role_arn deliver_cross_account_role max_aggregation_interval destination_options
    regional_nat_gateway_id`,
  aws_iam_instance_profile: "name? name_prefix? path",
  aws_iam_openid_connect_provider: "url",
  aws_iam_policy: "name? name_prefix? path description",
  aws_iam_role: "name? name_prefix? path",
  aws_iam_role_policy: "name? name_prefix? role",
  aws_iam_role_policy_attachment: "role policy_arn",
  aws_iam_service_linked_role: "aws_service_name custom_suffix",
  aws_internet_gateway: "",
  aws_kms_key: "key_usage customer_master_key_spec multi_region? custom_key_store_id xks_key_id",
  aws_launch_template: "name? name_prefix?",
  aws_nat_gateway: "subnet_id allocation_id connectivity_type private_ip?",
  aws_route: "route_table_id destination_cidr_block destination_ipv6_cidr_block destination_prefix_list_id",
  aws_route_table: "vpc_id",
  aws_route_table_association: "subnet_id gateway_id",
  aws_security_group_rule: `security_group_id type protocol from_port to_port self cidr_blocks ipv6_cidr_blocks
    prefix_list_ids source_security_group_id?`,
  aws_sqs_queue: "name? name_prefix? fifo_queue",
  aws_sqs_queue_policy: "queue_url",
  aws_subnet: "vpc_id cidr_block availability_zone? availability_zone_id? ipv6_native outpost_arn",
  aws_vpc: "cidr_block? instance_tenancy ipv4_ipam_pool_id ipv4_netmask_length",

  google_compute_firewall: "name direction? params",
  google_compute_network: "name description auto_create_subnetworks enable_ula_internal_ipv6 network_profile params",
  google_compute_router: "name network encrypted_interconnect_router",
  google_compute_router_nat: "name router type initial_nat_ips",
  google_compute_subnetwork: "name network description ip_cidr_range? reserved_internal_range ip_collection params",
  google_container_cluster: `name location? network subnetwork? description datapath_provider? networking_mode?
    initial_node_count default_max_pods_per_node? cluster_ipv4_cidr? enable_autopilot enable_kubernetes_alpha enable_tpu
    private_cluster_config.master_ipv4_cidr_block? private_cluster_config.enable_private_nodes? node_config node_pool
    enable_fqdn_network_policy enable_l4_ilb_subsetting enable_k8s_beta_apis master_auth.client_certificate_config
    ${within("user_managed_keys_config", "aggregation_ca cluster_ca etcd_api_ca etcd_peer_ca")}
    ${within("ip_allocation_policy", "cluster_secondary_range_name? services_secondary_range_name? cluster_ipv4_cidr_block? services_ipv4_cidr_block?")}`,
  google_container_node_pool: `name? name_prefix? cluster location? initial_node_count? max_pods_per_node? placement_policy
    queued_provisioning ${within("node_config", FIXED_ON_GKE_NODES)}`,
  google_kms_crypto_key_iam_member: "crypto_key_id role member condition",
  google_project_iam_member: "role member condition",
  google_project_service: "service",
  google_service_account: "account_id",

  helm_release: "name namespace",
  terraform_data: "triggers_replace",
};

/** What most often identifies a resource of a type that the table lacks. */
const LIKELY_IDENTITY = "name name_prefix bucket identifier location zone metadata.name metadata.namespace";

const DEFAULT_POOL_IN_PLACE =
  /^node_config\.(resource_labels|resource_manager_tags|storage_pools|tags|workload_metadata_config)\b/;

const isTurnedOn = ({ after }: Difference): boolean => after === true;
const isReordered = ({ before, after }: Difference): boolean => isSame(asSets(before), asSets(after));

/** The edits to an attribute of the table that are made in place after all. */
const IN_PLACE: Readonly<Record<string, (difference: Difference) => boolean>> = {
  enable_fqdn_network_policy: isTurnedOn,
  enable_l4_ilb_subsetting: isTurnedOn,
  enable_k8s_beta_apis: ({ before, after }) => valuesAt(before, []).every((api) => valuesAt(after, []).includes(api)),
  encryption_config: ({ steps, after }) => steps.length > 1 || after !== undefined,
  ip_cidr_range: ({ before, after }) =>
    [before, after].every((range) => cidr.safeParse(range).success) &&
    contains(parseRange(String(after)), parseRange(String(before))),
  node_config: ({ steps }) => DEFAULT_POOL_IN_PLACE.test(fieldOf(steps)),
  "node_config.oauth_scopes": isReordered,
  selector: isReordered,
  subnet_ids: isReordered,
};

export function isEstablished(type: string): boolean {
  return Object.hasOwn(TABLE, type);
}

/** The attribute by which a difference forces a replacement, if it does. */
export function forcedBy(type: string, difference: Difference): string | undefined {
  const fields = `${isEstablished(type) ? TABLE[type] : LIKELY_IDENTITY} region project`.trim().split(/\s+/);
  return fields
    .map((entry) => ({ field: entry.replace("?", ""), isComputed: entry.endsWith("?") }))
    .filter(({ field, isComputed }) => touches(difference, field) && !(isComputed && unsets(difference, field)))
    .find(({ field }) => !IN_PLACE[field]?.(difference))?.field;
}
