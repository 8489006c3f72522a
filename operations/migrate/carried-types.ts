// What a provider's schema does not say of a resource that is written from the state.
import { listAt, mapAt, type AnyMap } from "../../constructs/core";
import { joined, textAt, textsAt, type StateResource } from "../../constructs/terraform/migration";
import { attributes } from "../../constructs/terraform/resource-type";
import { migratedType } from "./state";

type Part = Pick<StateResource, "type" | "values">;

export interface CarriedType {
  /** Arguments that conflict with others, or that other resources manage. With it, what is false is left out too. */
  readonly omit?: readonly string[];
  /** Optional arguments that must be written even when they are 0 or false. */
  readonly required?: readonly string[];
  readonly ignoreChanges?: readonly string[];
  /** Arguments that an import may leave unset, and whose change replaces the object. They are ignored. */
  readonly createOnly?: readonly string[];
  /** The arguments that the provider takes in another form than it stores, or that conflict only at times. */
  readonly amend?: (values: AnyMap) => AnyMap;
  /** What an import by Keelson's provider reads otherwise than the state has it. */
  readonly imported?: (values: AnyMap) => AnyMap;
  /** Where it is not the `id`. `false`: the provider imports none, and to create it again changes nothing. */
  readonly importId?: ((values: AnyMap) => string) | false;
  /** What it holds inline, as resources of their own, unless `isHeld` finds that the state has such resources. */
  readonly parts?: (values: AnyMap, isHeld: (type: string, where: AnyMap) => boolean) => Part[];
}

/** Stands for nothing outside the state. */
export const HELPER = /^(null_resource|terraform_data|(time|random|tls|local|archive|cloudinit)_)/;
/** A helper whose value exists nowhere else. */
export const GENERATED_SECRET = /^(random_(password|bytes)|tls_private_key)$/;
export const NETWORK =
  /^aws_(vpc(?!_security_group)|subnet|route(_table|$)|main_route|default_|nat_gateway|eip|(egress_only_)?internet_gateway|network_acl|flow_log|vpn_|customer_gateway|ec2_transit_gateway|\w+_subnet_group)|^google_compute_(network|subnetwork|route|shared_vpc)/;
/** To destroy one of these loses data, or what decrypts it. */
export const HOLDS_DATA =
  /^aws_(kms_key|s3_bucket|db_instance|rds_cluster|dynamodb_table|efs_file_system|ebs_volume|ecr_repository|route53_zone|secretsmanager_secret|elasticache_(cluster|replication_group))$|^google_(kms_crypto_key|storage_bucket|sql_database(_instance)?|compute_disk|artifact_registry_repository|dns_managed_zone|secret_manager_secret|bigquery_dataset|filestore_instance)$/;

/** Their providers import none of these, and to create one again would fail or give another object. */
export const NO_IMPORT =
  /^aws_(main_route_table_association|vpn_(gateway_\w+|connection_route)|vpc_endpoint_service_allowed_principal|iam_group_membership|kms_ciphertext|appautoscaling_scheduled_action|autoscaling_notification)$|^google_(service_account_key|project_default_service_accounts|\w+_service_identity|storage_(bucket_object|\w+_acl)|kms_secret_ciphertext|compute_instance_from_template|container_registry|bigquery_dataset_access|workflows_workflow)$|^kubernetes_(token_request|endpoint_slice)_v1$/;

/** Arguments that only steer Terraform, in many types. */
const STATE_ONLY =
  /^(timeouts|force_(delete\w*|destroy|detach_policies)|(deletion|recovery)_window_in_days|skip_\w+|wait_for_\w+|disable_on_destroy|disable_dependent_services)$/;
const UNREAD: Readonly<Record<string, readonly string[]>> = {
  aws_autoscaling_group: attributes("ignore_failed_scaling_activities instance_refresh"),
  aws_eks_addon: attributes("preserve resolve_conflicts_on_create resolve_conflicts_on_update"),
  aws_kms_key: ["bypass_policy_lockout_safety_check"],
  aws_launch_template: attributes("default_version update_default_version"),
  aws_security_group: ["revoke_rules_on_delete"],
  google_container_cluster: attributes("deletion_protection remove_default_node_pool"),
};
const DESTINATIONS = attributes("destination_cidr_block destination_ipv6_cidr_block destination_prefix_list_id");
const SOURCES = attributes("cidr_blocks ipv6_cidr_blocks prefix_list_ids source_security_group_id");
const PLAIN: CarriedType = { omit: [] };
const CREATED_AGAIN: CarriedType = { omit: [], importId: false };

/** Import IDs are those of the providers' documentation. */
const TYPES: Readonly<Record<string, CarriedType>> = {
  aws_vpc: {
    omit: ["ipv6_cidr_block_network_border_group"],
    amend: (values) => ({
      ...(values.assign_generated_ipv6_cidr_block === true && { ipv6_ipam_pool_id: null, ipv6_cidr_block: null }),
      ...(Boolean(values.ipv4_netmask_length) && { cidr_block: null }),
      ...(Boolean(values.ipv6_netmask_length) && { ipv6_cidr_block: null }),
    }),
    required: ["enable_dns_support"],
    createOnly: attributes("ipv4_ipam_pool_id ipv4_netmask_length"),
  },
  aws_vpc_ipv4_cidr_block_association: { createOnly: attributes("ipv4_ipam_pool_id ipv4_netmask_length") },
  aws_subnet: { omit: ["availability_zone_id"] },
  aws_eip: { omit: attributes("instance network_interface network_border_group public_ipv4_pool") },
  aws_nat_gateway: {
    omit: attributes("private_ip secondary_private_ip_address_count"),
    amend: (values) => (values.availability_mode === "regional" ? {} : { vpc_id: null, availability_mode: null }),
  },
  aws_route_table: {
    omit: attributes("route propagating_vgws"),
    parts: ({ id, route }, isHeld) =>
      isHeld("aws_route", { route_table_id: id })
        ? []
        : listAt(route).map((one) => {
            const { cidr_block: ipv4, ipv6_cidr_block: ipv6, ...target } = mapAt(one);
            const values = { route_table_id: id, destination_cidr_block: ipv4, destination_ipv6_cidr_block: ipv6 };
            return { type: "aws_route", values: { ...values, ...target } };
          }),
  },
  aws_route: {
    omit: [],
    importId: (values) =>
      `${String(values.route_table_id)}_${DESTINATIONS.flatMap((key) => textAt(values, key) ?? [])[0]}`,
  },
  aws_route_table_association: {
    importId: (values) => joined("/", values.subnet_id ? "subnet_id" : "gateway_id", "route_table_id")(values),
  },
  aws_default_route_table: { importId: joined("", "vpc_id") },
  // Subnets without an ACL of their own join it.
  aws_default_network_acl: { omit: ["subnet_ids"], ignoreChanges: ["subnet_ids"] },
  aws_default_security_group: PLAIN,
  aws_network_acl: {
    omit: attributes("ingress egress"),
    parts: (values, isHeld) =>
      (isHeld("aws_network_acl_rule", { network_acl_id: values.id }) ? [] : ["ingress", "egress"]).flatMap((kind) =>
        listAt(values, kind).map((inline) => {
          const { rule_no: rule_number, action: rule_action, ...rule } = mapAt(inline);
          const place = { network_acl_id: values.id, egress: kind === "egress" };
          return { type: "aws_network_acl_rule", values: { ...place, rule_number, rule_action, ...rule } };
        }),
      ),
  },
  aws_network_acl_rule: { omit: [], importId: joined(":", "network_acl_id", "rule_number", "protocol", "egress") },
  aws_vpc_endpoint: { omit: ["subnet_configuration"] },
  aws_vpc_endpoint_route_table_association: { importId: joined("/", "vpc_endpoint_id", "route_table_id") },
  aws_vpc_endpoint_subnet_association: { importId: joined("/", "vpc_endpoint_id", "subnet_id") },
  aws_vpc_endpoint_security_group_association: { importId: joined("/", "vpc_endpoint_id", "security_group_id") },
  aws_vpc_dhcp_options_association: { importId: joined("", "vpc_id") },
  aws_security_group: {
    omit: attributes("ingress egress"),
    parts: (values, isHeld) =>
      ["ingress", "egress"].flatMap((type) => {
        const where = { security_group_id: values.id };
        const isSeparate =
          isHeld("aws_security_group_rule", { ...where, type }) || isHeld(`aws_vpc_security_group_${type}_rule`, where);
        return (isSeparate ? [] : listAt(values, type)).flatMap((inline) => {
          const {
            security_groups: groups,
            self,
            cidr_blocks,
            ipv6_cidr_blocks,
            prefix_list_ids,
            ...rule
          } = mapAt(inline);
          const ranges = { cidr_blocks, ipv6_cidr_blocks, prefix_list_ids };
          // A rule of its own takes one kind of source.
          return [
            ...(Object.values(ranges).flatMap((one) => listAt(one)).length > 0 ? [ranges] : []),
            ...(self ? [{ self }] : []),
            ...listAt(groups).map((id) => ({ source_security_group_id: id })),
          ].map((source) => ({ type: "aws_security_group_rule", values: { ...where, type, ...rule, ...source } }));
        });
      }),
  },
  aws_security_group_rule: {
    omit: [],
    importId: (values) =>
      [
        joined(
          "_",
          "security_group_id",
          "type",
          "protocol",
          "from_port",
          "to_port",
        )(values).replace("gress_-1_", "gress_all_"),
        ...(values.self ? ["self"] : SOURCES.flatMap((key) => textsAt(values, key)).filter(Boolean)),
      ].join("_"),
  },
  aws_vpc_security_group_ingress_rule: { required: attributes("from_port to_port") },
  aws_vpc_security_group_egress_rule: { required: attributes("from_port to_port") },
  aws_launch_template: { omit: ["default_version"] },
  aws_instance: {
    omit: attributes(`security_groups cpu_core_count cpu_threads_per_core network_interface primary_network_interface
      ipv6_address_count launch_template.name ebs_block_device root_block_device.tags_all`),
    required: attributes("source_dest_check root_block_device.delete_on_termination"),
  },
  aws_key_pair: { createOnly: ["public_key"] },
  aws_volume_attachment: { importId: joined(":", "device_name", "volume_id", "instance_id") },
  aws_db_instance: { importId: joined("", "identifier"), createOnly: ["snapshot_identifier"] },
  aws_rds_cluster: { createOnly: ["snapshot_identifier"] },
  aws_autoscaling_group: {
    omit: attributes(`availability_zones launch_template.name load_balancers target_group_arns service_linked_role_arn
      mixed_instances_policy.launch_template.launch_template_specification.launch_template_name`),
    required: ["health_check_grace_period"],
    ignoreChanges: ["desired_capacity"],
  },
  aws_autoscaling_schedule: { importId: joined("/", "autoscaling_group_name", "scheduled_action_name") },
  aws_autoscaling_policy: { importId: joined("/", "autoscaling_group_name", "name") },
  aws_autoscaling_lifecycle_hook: { importId: joined("/", "autoscaling_group_name", "name") },
  aws_autoscaling_attachment: CREATED_AGAIN,
  aws_eks_node_group: {
    omit: ["launch_template.name"],
    ignoreChanges: ["scaling_config[0].desired_size"],
    imported: (values) => ({
      update_config: listAt(values, "update_config").map((one) => ({ update_strategy: "DEFAULT", ...mapAt(one) })),
    }),
  },
  // These say how to create a stack. An import cannot read them, and a difference would replace it.
  aws_cloudformation_stack: { omit: ["on_failure"], ignoreChanges: ["disable_rollback"] },
  aws_eks_access_entry: { omit: ["user_name"] },
  aws_eks_capability: { importId: joined(",", "cluster_name", "capability_name") },
  aws_iam_role: {
    omit: [],
    parts: ({ name: role, inline_policy: inline, managed_policy_arns: arns }, isHeld) => [
      ...(isHeld("aws_iam_role_policy", { role }) ? [] : listAt(inline))
        .filter((one) => mapAt(one).name)
        .map((one) => ({ type: "aws_iam_role_policy", values: { role, ...mapAt(one) } })),
      ...(isHeld("aws_iam_role_policy_attachment", { role }) ? [] : listAt(arns)).map((arn) => ({
        type: "aws_iam_role_policy_attachment",
        values: { role, policy_arn: arn },
      })),
    ],
  },
  aws_iam_openid_connect_provider: { amend: ({ url }) => ({ url: String(url).replace(/^(?!https:)/, "https://") }) },
  aws_iam_policy_attachment: CREATED_AGAIN,
  aws_iam_user_policy_attachment: { importId: joined("/", "user", "policy_arn") },
  aws_iam_group_policy_attachment: { importId: joined("/", "group", "policy_arn") },
  aws_iam_user_group_membership: { importId: (values) => [values.user, ...textsAt(values, "groups")].join("/") },
  aws_kms_key: { omit: [], required: ["is_enabled"] },
  aws_cloudwatch_log_group: PLAIN,
  aws_cloudwatch_log_subscription_filter: { importId: joined("|", "log_group_name", "name") },
  aws_cloudwatch_log_metric_filter: { importId: joined(":", "log_group_name", "name") },
  aws_s3_object: { importId: joined("/", "bucket", "key") },
  aws_lambda_alias: { importId: joined("/", "function_name", "name") },
  aws_cloudwatch_event_rule: { omit: ["is_enabled"] },
  aws_sqs_queue: { omit: attributes("policy redrive_policy redrive_allow_policy") },
  aws_ssm_parameter: { omit: ["insecure_value"] },
  aws_lambda_permission: { importId: joined("/", "function_name", "statement_id") },
  aws_acm_certificate_validation: CREATED_AGAIN,
  aws_lb_target_group_attachment: CREATED_AGAIN,
  google_compute_network: { omit: [], required: ["auto_create_subnetworks"] },
  google_compute_subnetwork: PLAIN,
  google_compute_router: PLAIN,
  google_compute_router_nat: PLAIN,
  google_compute_firewall: { omit: [], required: ["priority"] },
  google_compute_network_peering: {
    importId: ({ network, name }) =>
      `${String(network).replace(/^.*projects\/|global\/networks\//g, "")}/${String(name)}`,
  },
  google_compute_instance: {
    // An import reads the script as metadata, and setting the argument then replaces the VM.
    imported: ({ metadata, metadata_startup_script: script }) =>
      script ? { metadata: { ...mapAt(metadata), "startup-script": script }, metadata_startup_script: null } : {},
  },
  google_sql_user: {
    importId: (values) => joined("/", "project", "instance", ...(values.host ? ["host"] : []), "name")(values),
  },
  google_service_account: PLAIN,
  google_container_node_pool: {
    omit: attributes("node_count version node_config.boot_disk network_config.pod_ipv4_cidr_block"),
    required: [
      ...attributes("auto_repair auto_upgrade", "management"),
      "node_config.shielded_instance_config.enable_integrity_monitoring",
    ],
    ignoreChanges: ["initial_node_count"],
  },
};

export function carriedType(type: string): CarriedType {
  if (/^google_\w+_iam_(member|binding)$/.test(type)) return { importId: googleGrant };
  // These patch an object that something else made.
  if (/^kubernetes_(annotations|labels|env|node_taint|\w+_data)$/.test(type)) return CREATED_AGAIN;
  return TYPES[type] ?? {};
}

/** `region` is the object's, where the provider has another. */
export function importIdOf({ type, values }: Part, region?: string): string | undefined {
  const { importId = migratedType(type).importId ?? joined("", "id" in values ? "id" : "arn") } = carriedType(type);
  return importId ? importId(values) + (region ? `@${region}` : "") : undefined;
}

/** The arguments that an import leaves unset, so that the first plan shows them as changes. */
export function unreadArguments({ type, values }: Part): string[] {
  // Google's provider imports labels as `effective_labels` alone.
  const isLabels = (key: string): boolean =>
    "effective_labels" in values && /^(resource_|terraform_)?labels$/.test(key);
  return [...Object.keys(values).filter((key) => STATE_ONLY.test(key) || isLabels(key)), ...(UNREAD[type] ?? [])];
}

/** The ID is `RESOURCE/ROLE/MEMBER`, and the import takes those with spaces. */
function googleGrant(values: AnyMap): string {
  const [resource] = String(values.id).split(`/${String(values.role)}`);
  return [resource, values.role, values.member, textAt(values, "condition.title")].filter(Boolean).join(" ");
}
