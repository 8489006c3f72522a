// The edits of an EKS cluster that AWS refuses, and those that a reviewer should look at.
import { fieldOf, isReordered, isSame, some, valuesAt, type AnyMap } from "../../core";
import {
  added,
  dropsToZero,
  growthOf,
  isNew,
  minorStepOf,
  newRanges,
  removed,
  turnedOff,
  attributeValues,
} from "../../terraform/hazards";
import { ignoredFields } from "../../terraform/read/configuration";
import type { StackReader } from "../../terraform/read/stack";
import { causesOf, hasUnknown } from "../../terraform/read/unknown";
import { changes, type KeptSetting, type ResourceEdit } from "../../terraform/resource-type";

/** A cluster moves only down this list. */
const AUTHENTICATION_MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

/** EKS refuses to turn off an Auto Mode that was never on, and the provider sends no zonal shift for a removed block. */
export function keptByCluster(): KeptSetting[] {
  return [
    {
      attribute: "compute_config",
      only: { enabled: [false] },
      message:
        'Auto Mode is on, and would lose its IAM policies. Write "autoMode" back, or apply "autoMode: false", which terminates its nodes, before you remove the key.',
    },
    {
      attribute: "zonal_shift_config",
      only: { enabled: [false] },
      isIgnored: true,
      message: 'Zonal shift is on. Write "zonalShift: false" to turn it off, or "true" to keep it.',
    },
  ];
}

/** An update of an add-on also overwrites what was edited by hand, so one is not sent to every add-on unasked. */
export function keptByAddon({ addon_name: name }: AnyMap): KeptSetting[] {
  const message = `EKS keeps the last configuration of ${String(name)}. Write "configuration: {}" under eksAddons.${String(name)} to reset it, or write the values that should stay.`;
  return [{ attribute: "configuration_values", only: { "": ["{}"] }, message }];
}

/** EKS derives a name from the principal's ARN only when it makes the entry. */
export function keptByAccessEntry({ type }: AnyMap): KeptSetting[] {
  const message =
    'EKS keeps the username of this entry. Write "username" back, or remove the entry, apply, and add it again.';
  return type === undefined ? [{ attribute: "user_name", prefix: "arn:", message }] : [];
}

/** Writing gp3's defaults out would make a new version of every template, and roll its nodes. */
export function keptByLaunchTemplate(template: AnyMap): KeptSetting[] {
  return valuesAt(template, ["block_device_mappings"]).flatMap((_, index) =>
    Object.entries({ iops: 3000, throughput: 125 }).map(([key, value]) => ({
      attribute: `block_device_mappings.${index}.ebs.${key}`,
      only: { "": [value] },
      message: `The launch template keeps the last ${key} of a disk. Write "${key}: ${value}", which is gp3's default, or rename the node group.`,
    })),
  );
}

export function clusterFails(edit: ResourceEdit): string | undefined {
  const step = minorStepOf(edit, "version");
  if (step > 1) return "EKS moves one minor version at a time. Apply each in turn.";
  if (step < 0) {
    return "EKS refuses a downgrade, except to go back one minor version within 7 days of an upgrade.";
  }
  const [from = 0, to = 0] = attributeValues(edit, "access_config.authentication_mode").map(([mode]) =>
    mode === undefined ? NaN : AUTHENTICATION_MODES.indexOf(String(mode)),
  );
  if (to >= 0 && to < from) return "EKS does not go back to an authentication mode that reads the aws-auth ConfigMap.";

  if (!movesSubnets(edit)) return undefined;
  const [old, fresh] = [zonesOf(edit.before, edit.earlier), zonesOf(edit.after, edit.stack)];
  if (old && fresh && !isSame(old, fresh))
    return `A control plane keeps its set of zones, and this one was made in ${old.join(", ")}.`;
  return causesOf(edit.difference.after).some((cause) => cause.startsWith("aws_subnet."))
    ? "The control plane's subnets are replaced while it uses them, and it cannot leave its VPC. Make a new cluster for another range."
    : undefined;
}

export function clusterRisk(edit: ResourceEdit): string | undefined {
  if (isNew(edit)) return undefined;
  const isPublic = ({ vpc_config: config }: AnyMap): boolean =>
    valuesAt(config, ["endpoint_public_access"])[0] !== false;
  const allowed = valuesAt(edit.after, ["vpc_config", "public_access_cidrs"]).map(String);
  if (changes(edit, "vpc_config.endpoint_public_access") && isPublic(edit.after) && !isPublic(edit.before))
    return `The API server gets a public endpoint, open to ${some(allowed) || "0.0.0.0/0"}.`;
  const ranges = isPublic(edit.before) && newRanges(edit, "vpc_config.public_access_cidrs");
  if (ranges) return `The API server is opened to ${ranges}.`;
  const groups = added(edit, "vpc_config.security_group_ids");
  if (groups.length > 0) return `The API server admits whatever ${some(groups)} admits.`;
  const logs = removed(edit, "enabled_cluster_log_types");
  if (logs.length > 0) return `The control plane stops writing these logs: ${logs.join(", ")}.`;

  if (
    !edit.isReplaced &&
    movesSubnets(edit) &&
    !(zonesOf(edit.before, edit.earlier) && zonesOf(edit.after, edit.stack))
  )
    return "A control plane keeps its set of zones and its VPC, so the apply fails unless the new subnets are in the same ones.";
  const pinned = minorStepOf(edit, "version") > 0 ? unmovedImages(edit) : [];
  if (pinned.length > 0)
    return `The image of ${some(pinned)} is pinned, so its nodes stay on the old Kubernetes version.`;
  return turnedOff(edit, { deletion_protection: "Deletion protection is turned off." });
}

function movesSubnets({ difference }: ResourceEdit): boolean {
  return fieldOf(difference.steps) === "vpc_config.subnet_ids" && !isReordered(difference);
}

/** The zones of a control plane, if its stack makes all of its subnets. */
function zonesOf(cluster: AnyMap, stack: StackReader): string[] | undefined {
  const zones = valuesAt(cluster, ["vpc_config", "subnet_ids"]).map((id) => {
    const subnet = stack.configuration.blocks.get(/aws_subnet\.[\w-]+/.exec(String(id))?.[0] ?? "");
    return subnet && stack.attributes(subnet).availability_zone;
  });
  return zones.includes(undefined) || hasUnknown(zones) ? undefined : [...new Set(zones.map(String))].sort();
}

function unmovedImages({ stack, earlier }: ResourceEdit): string[] {
  const old = earlier.resources("aws_launch_template").map((block) => earlier.attributes(block).image_id);
  return stack
    .resources("aws_launch_template")
    .filter(
      (block) =>
        /^ami-/.test(String(stack.attributes(block).image_id)) && old.includes(stack.attributes(block).image_id),
    )
    .map(({ address }) => address);
}

export function nodeGroupFails(edit: ResourceEdit): string | undefined {
  const { before, after } = edit;
  const [[from], [to]] = attributeValues(edit, "release_version");
  const areKnown = typeof from === "string" && typeof to === "string" && !hasUnknown([from, to]);
  if (areKnown && to.localeCompare(from, "en", { numeric: true }) < 0 && isSame(before.version, after.version))
    return "EKS does not move a node group back to an older image. Make a new group under another name.";
  if (minorStepOf(edit, "version") < 0)
    return "EKS does not move a node group to an older Kubernetes version, except in a rollback of its cluster.";
  const isPinned = after.release_version !== undefined && isSame(before.release_version, after.release_version);
  if (isPinned && minorStepOf(edit, "version") > 0)
    return "The group's image is pinned, and does not move with Kubernetes. Set releaseVersion to one for the new version.";

  const [old, fresh] = [sizesOf(before), sizesOf(after)];
  const isOutside =
    (changes(edit, "scaling_config.min_size") && fresh.min > old.max) ||
    (changes(edit, "scaling_config.max_size") && fresh.max < old.min);
  return isOutside && keepsItsSize(edit)
    ? `The group has ${old.min} to ${old.max} nodes, and EKS refuses limits that exclude its current size. Move them in two steps, and resize the group in between.`
    : undefined;
}

export function nodeGroupRisk(edit: ResourceEdit): string | undefined {
  if (edit.isReplaced && ignoredFields(edit.block).includes("node_group_name"))
    return "The new group has a generated name, so pods that select the old one by eks.amazonaws.com/nodegroup stay pending.";
  if (dropsToZero(edit, "scaling_config.max_size")) return "The group goes to zero nodes.";
  if (dropsToZero(edit, "scaling_config.min_size")) return "The group may now go to zero nodes.";
  if (!keepsItsSize(edit)) {
    const shrinks = !edit.isReplaced && growthOf(edit, "scaling_config.max_size") < 0;
    return shrinks ? "EKS removes the nodes above the new max, and does not wait for disruption budgets." : undefined;
  }
  const resize = 'Resize the group first with "aws eks update-nodegroup-config".';
  if (growthOf(edit, "scaling_config.min_size") > 0)
    return `EKS refuses a min above the group's current size. ${resize}`;
  if (growthOf(edit, "scaling_config.max_size") < 0)
    return `EKS refuses a max below the group's current size. ${resize}`;
  return undefined;
}

function sizesOf(group: AnyMap): { min: number; max: number } {
  const size = (key: string): number => Number(valuesAt(group, ["scaling_config", key])[0]);
  return { min: size("min_size"), max: size("max_size") };
}

/** Whether the group stays, and Terraform ignores its size, as it must where a name is unknown during the plan. */
function keepsItsSize({ block, isReplaced }: ResourceEdit): boolean {
  return !isReplaced && ignoredFields(block).includes("scaling_config.desired_size");
}

export function launchTemplateRisk(edit: ResourceEdit): string | undefined {
  if (isNew(edit)) return undefined;
  if (growthOf(edit, "metadata_options.http_put_response_hop_limit") > 0)
    return "Pods can now reach the instance metadata service, and so use the node's role.";
  if (removed(edit, "metadata_options.http_tokens").includes("required")) return "IMDSv2 is no longer required.";
  if (added(edit, "network_interfaces.associate_public_ip_address").includes("true"))
    return "The nodes get public addresses.";
  return turnedOff(edit, { "block_device_mappings.ebs.encrypted": "The nodes' disks are no longer encrypted." });
}

export function accessEntryRisk(edit: ResourceEdit): string | undefined {
  const groups = added(edit, "kubernetes_groups");
  if (groups.length === 0 || isOnNewCluster(edit)) return undefined;
  return `${String(edit.after.principal_arn)} joins the Kubernetes groups ${some(groups)}.`;
}

export function accessPolicyRisk(edit: ResourceEdit): string | undefined {
  const { before, after } = edit;
  const hadAll = valuesAt(before, ["access_scope", "type"]).includes("cluster");
  const isWider =
    changes(edit, "policy_arn", "principal_arn") ||
    (!hadAll && [...added(edit, "access_scope.type"), ...added(edit, "access_scope.namespaces")].length > 0);
  if (!isWider || isOnNewCluster(edit) || causesOf(edit.difference.after).length > 0) return undefined;
  const scope = some(valuesAt(after, ["access_scope", "namespaces"]).map(String)) || "the whole cluster";
  return `${String(after.principal_arn)} gets ${String(after.policy_arn).split("/").at(-1)} in ${scope}.`;
}

export function identityProviderRisk(edit: ResourceEdit): string | undefined {
  if (!changes(edit, "oidc.issuer_url", "oidc.client_id") || isOnNewCluster(edit)) return undefined;
  return `The API server accepts the users of ${String(valuesAt(edit.after, ["oidc", "issuer_url"])[0])}.`;
}

/** The first administrators of a new cluster widen nothing. */
function isOnNewCluster({ earlier, stack }: ResourceEdit): boolean {
  return earlier.resources("aws_eks_cluster").length === 0 && stack.resources("aws_eks_cluster").length > 0;
}
