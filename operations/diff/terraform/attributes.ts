import type { AnyMap } from "../../../constructs/core/maps";
import { some, type Verdict } from "../change";
import { touches, type Difference } from "../../../constructs/core/differences";
import { causesOf } from "../../../constructs/terraform/read/unknown";
import type { Block } from "../../../constructs/terraform/read/configuration";
import { refusalOf } from "./refusals";
import { forcedBy, isEstablished } from "./replacements";

const GKE_ROLLS = [
  "version",
  "network_config.network_performance_config",
  ...[
    "machine_type",
    "disk_size_gb",
    "disk_type",
    "boot_disk",
    "image_type",
    "storage_pools",
    "kubelet_config",
    "linux_node_config",
    "containerd_config",
    "workload_metadata_config",
    "gcfs_config",
    "gvnic",
    "confidential_nodes",
    "logging_variant",
    "resource_labels",
  ].map((name) => `node_config.${name}`),
];

const ROLLED_BY: Readonly<Record<string, { fields: readonly string[]; why: string }>> = {
  aws_eks_node_group: {
    fields: ["version", "release_version", "launch_template.version"],
    why: "EKS drains and replaces every node of the group.",
  },
  google_container_cluster: {
    fields: [
      "enable_intranode_visibility",
      "enable_shielded_nodes",
      "network_policy.enabled",
      "addons_config.dns_cache_config",
      "node_pool_defaults.node_config_defaults.gcfs_config",
    ],
    why: "GKE recreates the nodes of every pool, when its maintenance policy allows.",
  },
  google_container_node_pool: { fields: GKE_ROLLS, why: "GKE upgrades the pool, which recreates every node." },
};

/** What goes when a resource of this type does. */
const LOSSES: Readonly<Record<string, string>> = {
  aws_eks_cluster: "Everything that runs on the cluster is lost.",
  google_container_cluster: "Everything that runs on the cluster is lost.",
  aws_eks_node_group: "Its nodes are drained and deleted.",
  google_container_node_pool: "Its nodes are drained and deleted.",
  aws_sqs_queue: "Its messages are lost.",
  aws_kms_key: "What it encrypted becomes unreadable.",
  aws_cloudwatch_log_group: "Its logs are lost.",
  aws_eip: "Its address is released.",
  helm_release: "Helm uninstalls the release.",
};

export function lossOf(type: string, attributes: AnyMap): string {
  const guard = attributes.deletion_protection === true ? "The apply fails until deletion protection is off." : "";
  return [LOSSES[type], guard].filter(Boolean).join(" ");
}

/** What a provider does about one changed attribute. */
export function judgeAttribute({ type, mode }: Block, difference: Difference): Verdict {
  const causes = causesOf(difference.after);
  const follows = causes.length > 0 ? `It follows ${some(causes, 2)}. ` : "";
  if (mode === "module") {
    const why = "An input of a module changes. Only a plan shows what the module makes of it.";
    return { effect: "update", why };
  }
  if (losesInstances(difference)) return { effect: "destroy", why: "Some of the resource's instances are destroyed." };

  const refusal = refusalOf(type, difference);
  if (refusal !== undefined) return { effect: "update", why: refusal };

  const known = isEstablished(type);
  const forcing = forcedBy(type, difference);
  if (forcing !== undefined) {
    return {
      effect: "replace",
      why: `${follows}Changing ${forcing} ${known ? "forces" : "most likely forces"} a replacement.`,
    };
  }
  const rolls = ROLLED_BY[type];
  if (rolls?.fields.some((field) => touches(difference, field)))
    return { effect: "rolls-nodes", why: follows + rolls.why };
  if (!known)
    return { effect: "update", why: `${follows}Keelson does not know what replaces a ${type}: read the plan.` };
  return {
    effect: "update",
    why: follows + (type === "helm_release" ? "Helm upgrades the release." : "Changed in place."),
  };
}

function losesInstances({ steps, before, after }: Difference): boolean {
  if (steps[0] === "count") return Number(after ?? 1) < Number(before ?? 1);
  return steps[0] === "for_each" && steps.length <= 2 && after === undefined;
}
