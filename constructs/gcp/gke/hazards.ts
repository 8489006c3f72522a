// The edits of a GKE cluster that Google refuses, and those that a reviewer should look at.
import { listAt, mapAt, valuesAt } from "../../core/differences";
import { some } from "../../core/wording";
import {
  added,
  dropsToZero,
  isNew,
  minorStepOf,
  newRanges,
  removed,
  turnedOff,
  valuesOf,
} from "../../terraform/hazards";
import { ignoredFields } from "../../terraform/read/configuration";
import { changes, attributes, type ResourceEdit } from "../../terraform/resource-type";

const ALLOW_LIST = "master_authorized_networks_config";
/** The provider computes these blocks, so one that is removed stays as it was. */
const KEPT_BY_GKE = [
  ...attributes("dns_cache_config gke_backup_agent_config gcs_fuse_csi_driver_config", "addons_config"),
  ...attributes(`gateway_api_config cost_management_config binary_authorization logging_config monitoring_config
    authenticator_groups_config notification_config cluster_autoscaling confidential_nodes`),
];

export function clusterFails(edit: ResourceEdit): string | undefined {
  if (minorStepOf(edit, "min_master_version") > 1) {
    return "GKE moves a control plane one minor version at a time. Apply each in turn, unless an automatic upgrade has already closed the gap.";
  }
  const [oldKeys, newKeys] = valuesOf(edit, "database_encryption.key_name");
  if (oldKeys.length === 0 && newKeys.length > 0 && ignoredFields(edit.block).includes("database_encryption.state")) {
    return 'The plan stops, because Terraform cannot turn on the encryption of Secrets. First run "gcloud container clusters update" with --database-encryption-key.';
  }
  if (added(edit, "fleet.project").length > 0 && removed(edit, "fleet.project").length > 0) {
    return 'GKE cannot move a cluster from one fleet to another. Remove "fleetMembership" and apply, then add the new one.';
  }
  if (removed(edit, "secret_manager_config.enabled").includes("true") && !edit.after.secret_manager_config) {
    return 'The provider sends GKE an empty update when this block is removed. Write "secretManager: false" instead.';
  }
  return undefined;
}

export function clusterRisk(edit: ResourceEdit): string | undefined {
  if (isNew(edit)) return undefined;
  if (minorStepOf(edit, "min_master_version") < 0)
    return "The provider never lowers a control plane's version, so the cluster stays on the newer one.";
  if (edit.before[ALLOW_LIST] !== undefined && changes(edit, ALLOW_LIST)) {
    if (edit.after[ALLOW_LIST] === undefined)
      return "Terraform stops managing the API server's allow-list, and the last one stays in force.";
    const ranges = newRanges(edit, `${ALLOW_LIST}.cidr_blocks.cidr_block`);
    if (ranges !== undefined) return `The API server is opened to ${ranges}.`;
    if (added(edit, `${ALLOW_LIST}.gcp_public_cidrs_access_enabled`).includes("true"))
      return "The API server is opened to every VM on Google Cloud.";
  }
  if (added(edit, "control_plane_endpoints_config.dns_endpoint_config.allow_external_traffic").includes("true"))
    return "The API server gets a DNS endpoint that any network reaches.";
  const [oldKeys, newKeys] = valuesOf(edit, "database_encryption.key_name");
  if (oldKeys.length > 0 && newKeys.length === 0) return "Secrets are no longer encrypted with your key.";
  const kept = KEPT_BY_GKE.find((field) => changes(edit, field) && valuesOf(edit, field)[1].length === 0);
  if (kept !== undefined)
    return `Terraform stops managing ${kept}, and GKE keeps the last setting. To undo it, state the old value.`;
  if (added(edit, "binary_authorization.evaluation_mode").includes("DISABLED"))
    return "Binary Authorization is turned off.";
  const logs = removed(edit, "logging_config.enable_components");
  if (logs.length > 0) return `The logs of ${some(logs)} are no longer collected.`;
  return turnedOff(edit, {
    deletion_protection: "Deletion protection is turned off.",
    "addons_config.gke_backup_agent_config.enabled": "Backups stop.",
    "notification_config.pubsub.enabled": "Upgrades and security bulletins are no longer announced.",
    enable_shielded_nodes: "Shielded Nodes are turned off.",
    "network_policy.enabled": "NetworkPolicies are no longer enforced.",
    "private_cluster_config.enable_private_endpoint": "The API server gets a public endpoint.",
    "private_cluster_config.enable_private_nodes": "The nodes get public addresses.",
  });
}

export function nodePoolRisk(edit: ResourceEdit): string | undefined {
  const most = ["node_count", "autoscaling.total_max_node_count", "autoscaling.max_node_count"];
  const isEmptied = most.some((field) => dropsToZero(edit, field) || added(edit, field).includes("0"));
  if (isEmptied && !isNew(edit)) return "The pool goes to zero nodes.";
  if (dropsToZero(edit, "autoscaling.total_min_node_count")) return "The pool may now go to zero nodes.";
  if (removed(edit, "node_config.workload_metadata_config.mode").includes("GKE_METADATA"))
    return "Pods can now use the node's service account.";
  return turnedOff(edit, {
    "management.auto_repair": "Broken nodes are no longer repaired.",
    "management.auto_upgrade": "The nodes no longer get security updates by themselves.",
    "node_config.shielded_instance_config.enable_secure_boot": "Secure Boot is turned off.",
  });
}

export function subnetworkFails(edit: ResourceEdit): string | undefined {
  const rangeOf = (subnet: unknown, name: unknown): unknown =>
    mapAt(listAt(subnet, "secondary_ip_range").find((range) => mapAt(range).range_name === name)).ip_cidr_range;
  const item = edit.difference.steps.find((step) => typeof step === "object")?.item;
  const names = changes(edit, "secondary_ip_range") ? valuesAt(edit.before, ["secondary_ip_range", "range_name"]) : [];
  const moved = names
    .filter((name) => item === undefined || name === item)
    .filter((name) => ![undefined, rangeOf(edit.before, name)].includes(rangeOf(edit.after, name)));
  return moved.length > 0
    ? `Google lets no one change a secondary range that exists (${some(moved.map(String))}). Make a new cluster for another range.`
    : undefined;
}

export function subnetworkRisk(edit: ResourceEdit): string | undefined {
  const [before, after] = valuesOf(edit, "log_config");
  return before.length > 0 && after.length === 0 ? "Flow logs are turned off." : undefined;
}

export function firewallRisk(edit: ResourceEdit): string | undefined {
  const { after, earlier, stack } = edit;
  if (after.direction === "EGRESS" || listAt(after, "allow").length === 0) return undefined;
  const sources = listAt(after, "source_ranges").map(String);
  const isOfNewCluster =
    earlier.resources("google_container_cluster").length < stack.resources("google_container_cluster").length;
  if (isOfNewCluster && !sources.includes("0.0.0.0/0")) return undefined;
  const ranges = newRanges(edit, "source_ranges");
  if (ranges !== undefined) return `The firewall admits ${ranges} to the nodes.`;
  const ports = added(edit, "allow.ports");
  return ports.length > 0 ? `The firewall opens the ports ${some(ports)} to ${some(sources)}.` : undefined;
}

export function projectRoleRisk(edit: ResourceEdit): string | undefined {
  const { role, member } = edit.after;
  const isPowerful = /^roles\/(owner|editor|container\.(admin|clusterAdmin|developer))$/.test(String(role));
  return isPowerful && changes(edit, "role", "member")
    ? `${String(member)} gets ${String(role)} on every cluster of the project.`
    : undefined;
}
