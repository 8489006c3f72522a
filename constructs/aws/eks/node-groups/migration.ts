import { asSets, isSame, listAt, mapAt, type AnyMap } from "../../../core";
import {
  blockAt,
  commonest,
  freeKey,
  taintsAt,
  textAt,
  textsAt,
  withoutDefaults,
  type Draft,
  type StateResource,
} from "../../../terraform/migration";
import { roleWith, takeRole, withoutGeneratedSuffix } from "../../iam/migration";
import { amiTypeFor, architectureOf, osOf } from "./images";
import type { NodeGroupSpec } from "./schema";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"];
const MIXED = "mixed_instances_policy.launch_template";
const DEFAULT_DISK = 50;

/** The keys `nodeGroups`, `nodeRoleName` and `nodePolicies`. `subnetIds` are the network's. */
export function migrateNodeGroups(draft: Draft, subnetIds: readonly string[]): AnyMap {
  const groups: Record<string, StateResource> = {};
  for (const group of draft.find("aws_eks_node_group", { cluster_name: draft.name })) {
    // An older provider's state lacks the strategy, and the group then has EKS's default.
    const update = blockAt(group.values, "update_config");
    draft.amend(group, {
      update_config: [{ ...update, update_strategy: textAt(update, "update_strategy") ?? "DEFAULT" }],
    });
    const key = freeKey(groups, withoutGeneratedSuffix(String(group.values.node_group_name)));
    if (runsAl2(group))
      draft.leave(group, "It runs Amazon Linux 2, which Keelson does not offer, and another image would replace it.");
    else if (instanceTypesOf(draft, group.values).length === 0)
      draft.leave(group, "Its instance type is in a launch template that the state does not hold.");
    else if (draft.take(group, ["nodeGroups", key])) groups[key] = group;
  }

  // Keelson makes one role for all Linux groups. The other roles stay where they are.
  const linux = Object.values(groups).filter(({ values }) => !String(values.ami_type).startsWith("WINDOWS"));
  const sharedArn = commonest(linux.map(({ values }) => values.node_role_arn));
  const role = takeRole(draft, roleWith(draft, { arn: sharedArn }), ["nodeRoleName"], NODE_POLICIES);

  const nodeGroups = Object.entries(groups).map(([key, { values }]) => {
    const subnets = textsAt(values, "subnet_ids");
    const settings = withoutDefaults({
      ...groupSettings(draft, values),
      subnetIds: isSame(asSets(subnets), asSets(subnetIds)) ? undefined : subnets,
      roleArn: role && values.node_role_arn === sharedArn ? undefined : values.node_role_arn,
    });
    return [key, settings];
  });
  noteSuccessors(draft, groups, { subnetIds, sharedArn: role && sharedArn });
  return { nodeRoleName: role?.name, nodePolicies: role?.policies, nodeGroups: Object.fromEntries(nodeGroups) };
}

/** Whether the cluster has a group that goes to a .tf file, whose nodes Keelson does not see. */
export function hasOldGroups(draft: Draft): boolean {
  const managed = draft.find("aws_eks_node_group", { cluster_name: draft.name });
  return managed.some(runsAl2) || selfManagedGroups(draft).length > 0;
}

function runsAl2({ values }: StateResource): boolean {
  return String(values.ami_type).startsWith("AL2_");
}

function selfManagedGroups(draft: Draft): StateResource[] {
  return draft
    .find("aws_autoscaling_group")
    .filter(({ values }) => textsAt(values, "tag.key").includes(`kubernetes.io/cluster/${draft.name}`));
}

/** The launch template of a managed or a self-managed group, or the launch configuration that came before those. */
function templatesOf(draft: Draft, group: AnyMap): AnyMap[] {
  return ["launch_template.id", `${MIXED}.launch_template_specification.launch_template_id`]
    .flatMap((field) => textsAt(group, field))
    .flatMap((id) => draft.find("aws_launch_template", { id }))
    .concat(draft.find("aws_launch_configuration", { name: textAt(group, "launch_configuration") }))
    .map(({ values }) => values);
}

/** For each group that no key can hold, gives the entry of `nodeGroups` that can take its place. */
function noteSuccessors(
  draft: Draft,
  taken: object,
  usual: { subnetIds: readonly string[]; sharedArn: unknown },
): void {
  const keys: AnyMap = { ...taken };
  const note = (name: unknown, values: AnyMap, subnets: string[], own: AnyMap, lacks: string): void => {
    const [template] = templatesOf(draft, values);
    const key = freeKey(keys, withoutGeneratedSuffix(String(name)));
    const sizes = ["block_device_mappings.ebs.volume_size", "root_block_device.volume_size"];
    const size = Number(sizes.flatMap((field) => textsAt(template, field))[0] ?? values.disk_size);
    // Pods reach the node's role today unless the template both requires a token and stops it at one hop.
    const metadata = blockAt(template, "metadata_options");
    const hops = Number(metadata.http_put_response_hop_limit) || 1;
    const isClosed = metadata.http_tokens === "required" || metadata.http_endpoint === "disabled";
    keys[key] = withoutDefaults(
      {
        ...own,
        disk: size > DEFAULT_DISK ? { size } : undefined,
        metadataHopLimit: isClosed ? hops : Math.max(hops, 2),
        subnetIds: isSame(asSets(subnets), asSets(usual.subnetIds)) ? undefined : subnets,
      },
      { desired: own.min, metadataHopLimit: 1 },
    );
    draft.note(
      `To replace the group ${String(name)} later, add ${JSON.stringify({ [key]: keys[key] })} to nodeGroups, with what it needs of the old ${lacks}. Deploy, drain the old nodes, delete the old group's block, and deploy again.`,
    );
  };

  // These come first: when the last managed group of a role goes, EKS locks out all other nodes of that role.
  for (const { values } of selfManagedGroups(draft)) {
    const mixed = textsAt(values, `${MIXED}.override.instance_type`);
    const spread = blockAt(values, "mixed_instances_policy", "instances_distribution");
    const isSpot =
      templatesOf(draft, values).some(
        (one) => textAt(one, "instance_market_options.market_type") === "spot" || one.spot_price,
      ) ||
      (spread.on_demand_percentage_above_base_capacity === 0 && !spread.on_demand_base_capacity);
    const own = {
      instanceTypes: mixed.length > 0 ? mixed : instanceTypesOf(draft, values),
      ...{ min: values.min_size, max: values.max_size, desired: values.desired_capacity, spot: isSpot || undefined },
    };
    const lacks = "labels, taints and user data, and of its role's policies under nodePolicies";
    note(values.name, values, textsAt(values, "vpc_zone_identifier"), own, lacks);
  }
  for (const { values } of draft.find("aws_eks_node_group", { cluster_name: draft.name }).filter(runsAl2)) {
    const { existingName, os, amiType, kubernetesVersion, launchTemplate, disk, ...own } = groupSettings(draft, values);
    const roleArn = values.node_role_arn === usual.sharedArn ? undefined : values.node_role_arn;
    note(
      existingName,
      values,
      textsAt(values, "subnet_ids"),
      { ...own, roleArn },
      "launch template, such as its disk's key and its user data, rewritten for AL2023",
    );
  }
}

/**
 * `nodeSecurityGroupRules` that open the cluster's security group, which all new nodes get, to the old nodes' own, and
 * back. New nodes cannot have both: the load balancer controller needs exactly one group with the cluster's tag.
 */
export function migrateNodeSecurityGroups(draft: Draft): AnyMap {
  const shared = textAt(draft.cluster.values, "vpc_config.cluster_security_group_id");
  const ownerTag = `kubernetes.io/cluster/${draft.name}`;
  const owned = draft
    .find("aws_security_group")
    .filter(({ values }) => mapAt(values, "tags")[ownerTag] === "owned")
    .map(({ values }) => String(values.id));
  const launched = [...draft.find("aws_eks_node_group", { cluster_name: draft.name }), ...selfManagedGroups(draft)]
    .flatMap(({ values }) => templatesOf(draft, values))
    .map((values) => [
      ...textsAt(values, "vpc_security_group_ids"),
      ...textsAt(values, "network_interfaces.security_groups"),
      ...textsAt(values, "security_groups"),
    ])
    .filter((ids) => !ids.some((id) => id === shared || owned.includes(id)))
    // One of a node's groups is enough, and the others may be shared with more than nodes.
    .flatMap((ids) => ids.slice(0, 1));

  const rules: AnyMap = {};
  if (shared === undefined) return rules;
  for (const id of new Set([...owned, ...launched].filter((one) => one !== shared))) {
    const opened = {
      ...(!admitsAll(draft, shared, id) && { [`from-${id}`]: { protocol: "all", securityGroupId: id } }),
      ...(!admitsAll(draft, id, shared) && {
        [`to-${id}`]: { protocol: "all", securityGroupId: shared, targetSecurityGroupId: id },
      }),
    };
    Object.assign(rules, opened);
    if (Object.keys(opened).length > 0)
      draft.note(
        `New nodes get the cluster's security group ${shared}, and not ${id}. nodeSecurityGroupRules lets all traffic in between the two. Whatever else admits ${id}, such as a database, must admit ${shared} too.`,
      );
  }
  return rules;
}

/** EC2 refuses a rule that a group has already. */
function admitsAll(draft: Draft, group: string, source: string): boolean {
  const rules = [
    ...draft
      .find("aws_security_group_rule", { security_group_id: group, type: "ingress" })
      .map(({ values }) => [values.protocol, values.source_security_group_id]),
    ...draft
      .find("aws_vpc_security_group_ingress_rule", { security_group_id: group })
      .map(({ values }) => [values.ip_protocol, values.referenced_security_group_id]),
    ...draft
      .find("aws_security_group", { id: group })
      .flatMap(({ values }) => listAt(values, "ingress"))
      .map((rule) => [mapAt(rule).protocol, ...textsAt(rule, "security_groups")]),
  ];
  return rules.some(([protocol, ...sources]) => (protocol === "-1" || protocol === "all") && sources.includes(source));
}

function groupSettings(draft: Draft, values: AnyMap): AnyMap {
  const [scaling, update] = [blockAt(values, "scaling_config"), blockAt(values, "update_config")];
  const instanceTypes = instanceTypesOf(draft, values);
  const amiType = textAt(values, "ami_type") ?? "CUSTOM";
  const isCustom = amiType === "CUSTOM";
  const os = (isCustom ? "al2023" : osOf(amiType)) as NodeGroupSpec["os"];
  const templateId = textAt(values, "launch_template.id");
  // The template is referred to, and not imported: any difference in it would be a new version, and roll the nodes.
  const launchTemplate =
    templateId !== undefined &&
    withoutDefaults({
      id: templateId,
      version: Number(textAt(values, "launch_template.version")) || textAt(values, "launch_template.version"),
      setsImage: isCustom || undefined,
      setsInstanceType: textsAt(values, "instance_types").length === 0 || undefined,
    });
  return withoutDefaults(
    {
      existingName: values.node_group_name,
      instanceTypes,
      min: scaling.min_size,
      max: scaling.max_size,
      desired: scaling.desired_size,
      spot: values.capacity_type === "SPOT",
      os,
      amiType: isCustom ? undefined : amiType,
      kubernetesVersion: isCustom ? undefined : textAt(values, "version"),
      launchTemplate,
      disk: launchTemplate
        ? undefined
        : withoutDefaults({ size: values.disk_size || undefined }, { size: DEFAULT_DISK }),
      labels: mapAt(values, "labels"),
      taints: taintsAt(values),
      maxUnavailable: update.max_unavailable_percentage
        ? `${String(update.max_unavailable_percentage)}%`
        : update.max_unavailable || undefined,
      repair: blockAt(values, "node_repair_config").enabled || undefined,
    },
    {
      desired: scaling.min_size,
      spot: false,
      os: "al2023",
      amiType: amiTypeFor({ os, instanceTypes }, architectureOf(instanceTypes[0] ?? "")),
      kubernetesVersion: draft.cluster.values.version,
      maxUnavailable: 1,
    },
  );
}

function instanceTypesOf(draft: Draft, group: AnyMap): string[] {
  const own = textsAt(group, "instance_types");
  if (own.length > 0) return own;
  return templatesOf(draft, group).flatMap((values) => textAt(values, "instance_type") ?? []);
}
