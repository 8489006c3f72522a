// A GKE cluster's settings, from the state of terraform-google-modules/kubernetes-engine or of plain resources.
import { asSets, isSame, listAt, mapAt, mapValues, unlessEmpty, type AnyMap } from "../../core";
import {
  blockAt,
  commonest,
  joined,
  taintsAt,
  textAt,
  textsAt,
  withoutDefaults,
  type Draft,
  type Migration,
  type StateResource,
} from "../../terraform/migration";
import { attributes } from "../../terraform/resource-type";
import { camelCase } from "../../terraform/transform";
import { isZone } from "../fields";
import { DEFAULT_PODS_PER_NODE, gkePoolSchema, poolStem, SURGE_DEFAULTS } from "./node-pool";

const RUNS_ALREADY = "Pools that this file does not manage run on this cluster.";

// `cleared` lists what the provider declares Optional and not Computed, in the blocks that Keelson writes.
export const gkeMigration: Migration = {
  clusters: { google_container_cluster: migrateCluster, "data.google_container_cluster": migrateExistingCluster },
  waivable: { "gke/no-node-pools": RUNS_ALREADY, "gke/no-pool-for-system-pods": RUNS_ALREADY },
  types: {
    google_container_cluster: {
      importId: (values) =>
        `projects/${joined("/locations/", "project", "location")(values)}/clusters/${String(values.name)}`,
      cleared: [
        ...attributes(`binary_authorization enable_legacy_abac enable_shielded_nodes allow_net_admin maintenance_policy
          network_policy secret_manager_config resource_labels enable_cilium_clusterwide_network_policy
          disable_l4_lb_firewall_reconciliation enable_multi_networking resource_usage_export_config dns_config fleet
          user_managed_keys_config in_transit_encryption_config network_performance_config`),
        ...attributes("stack_type additional_pod_ranges_config additional_ip_ranges_config", "ip_allocation_policy"),
        ...attributes("enable_private_endpoint private_endpoint_subnetwork", "private_cluster_config"),
      ],
      defaults: {
        enable_shielded_nodes: true,
        default_max_pods_per_node: DEFAULT_PODS_PER_NODE,
        "ip_allocation_policy.stack_type": "IPV4",
      },
      stated: attributes("binary_authorization cost_management_config gateway_api_config"),
      // The provider fills it with the pools that exist.
      local: ["node_pool"],
    },
    google_container_node_pool: {
      identity: ["name"],
      lasting: poolStem,
      importId: joined("/", "project", "location", "cluster", "name"),
      cleared: [
        "autoscaling",
        ...attributes(
          "resource_labels gvnic tags storage_pools taint fast_socket resource_manager_tags",
          "node_config",
        ),
      ],
      rewrites: attributes("node_config.taint node_config.labels node_drain_config"),
      freeValues: ["node_config.metadata"],
    },
  },
};

function locate({ cluster: { values } }: Draft): AnyMap {
  const isPrivate = blockAt(values, "private_cluster_config").enable_private_endpoint === true;
  const hasDns = blockAt(values, "control_plane_endpoints_config", "dns_endpoint_config").allow_external_traffic;
  return {
    kind: "gke",
    project: values.project,
    location: values.location,
    autopilot: values.enable_autopilot || undefined,
    endpoint: withoutDefaults({ public: !isPrivate, dns: hasDns }, { public: true, dns: false }),
  };
}

function migrateExistingCluster(draft: Draft): void {
  Object.assign(draft.settings, withoutDefaults({ ...locate(draft), existing: true }));
}

function migrateCluster(draft: Draft): void {
  const { values } = draft.cluster;
  const location = String(values.location);
  const zones = [...new Set([...(isZone(location) ? [location] : []), ...textsAt(values, "node_locations")])].sort();
  const pools = draft
    .find("google_container_node_pool", { project: values.project, location })
    .filter((pool) => lastPart(textAt(pool.values, "cluster")) === draft.name);
  const taken = pools.filter((pool) => draft.take(pool, ["nodePools", String(pool.values.name)]));
  for (const name of textsAt(values, "node_pool.name").filter((one) => pools.every((pool) => pool.values.name !== one)))
    draft.note(`The pool ${name} has no resource of its own. It keeps running, and Terraform no longer manages it.`);

  const selected = draft.find("google_compute_firewall").flatMap((rule) => textsAt(rule.values, "target_tags"));
  const tags = [...new Set(selected)].filter(
    (tag) => taken.length > 0 && taken.every((pool) => textsAt(pool.values, "node_config.tags").includes(tag)),
  );
  if (tags.length > 0)
    draft.note(
      `Firewall rules select the nodes by network tag. Give each new pool "networkTags: [${tags.join(", ")}]".`,
    );

  const email = commonest(
    [
      ...pools.map((pool) => textAt(pool.values, "node_config.service_account")),
      textAt(values, "cluster_autoscaling.auto_provisioning_defaults.service_account"),
    ].filter((account) => account?.includes("@")),
  );
  const authorized = blockAt(values, "master_authorized_networks_config");
  const evaluation = textAt(values, "binary_authorization.evaluation_mode");
  const addon = (name: string): unknown => blockAt(values, "addons_config", name).enabled;
  // `terraform_labels` has the old provider's default labels too.
  const given = { ...mapAt(values, "resource_labels"), ...mapAt(values, "terraform_labels") };
  const labels = Object.fromEntries(Object.entries(given).filter(([key]) => key !== "goog-terraform-provisioned"));
  draft.amend(draft.cluster, { resource_labels: labels });
  const settings = {
    ...locate(draft),
    zones: isSame(zones, [location]) ? undefined : zones,
    releaseChannel: textAt(values, "release_channel.channel") ?? "UNSPECIFIED",
    network: networkOf(values),
    privateNodes: blockAt(values, "private_cluster_config").enable_private_nodes === true,
    authorizedNetworks: unlessEmpty(authorized) && textsAt(authorized, "cidr_blocks.cidr_block"),
    nodeServiceAccount: email && { email },
    encryption: withoutDefaults({ secretsKey: textAt(values, "database_encryption.key_name") }),
    confidentialNodes: blockAt(values, "confidential_nodes").enabled || undefined,
    features: withoutDefaults({
      gatewayApi: textAt(values, "gateway_api_config.channel") === "CHANNEL_STANDARD" || undefined,
      costAllocation: blockAt(values, "cost_management_config").enabled || undefined,
      secretManager: blockAt(values, "secret_manager_config").enabled || undefined,
      binaryAuthorization: (evaluation && evaluation !== "DISABLED") || undefined,
      nodeLocalDns: values.enable_autopilot ? undefined : addon("dns_cache_config"),
      backup: addon("gke_backup_agent_config") || undefined,
      gcsFuse: addon("gcs_fuse_csi_driver_config") || undefined,
    }),
    googleGroups: textAt(values, "authenticator_groups_config.security_group"),
    // They are on, and whoever ran the old configuration may have no right to manage them.
    enableApis: false,
    deletionProtection: values.deletion_protection,
    labels,
    nodePools: Object.fromEntries(taken.map((pool) => [pool.values.name, poolSettings(draft, pool, zones, email)])),
  };
  Object.assign(
    draft.settings,
    withoutDefaults(settings, {
      releaseChannel: "REGULAR",
      authorizedNetworks: null,
      privateNodes: true,
      deletionProtection: true,
      nodePools: values.enable_autopilot ? {} : null,
    }),
  );
}

function lastPart(link: string | undefined): string | undefined {
  return link?.replace(/.*\//, "");
}

function networkOf(cluster: AnyMap): AnyMap {
  const ranges = blockAt(cluster, "ip_allocation_policy");
  const isPrivate = blockAt(cluster, "private_cluster_config").enable_private_nodes === true;
  const older = blockAt(cluster, "network_policy").enabled ? "CALICO" : "LEGACY";
  return withoutDefaults(
    {
      name: lastPart(textAt(cluster, "network")),
      subnetwork: lastPart(textAt(cluster, "subnetwork")),
      project: /projects\/([^/]+)/.exec(String(cluster.network))?.[1],
      podRange: textAt(ranges, "cluster_secondary_range_name"),
      additionalPodRanges: textsAt(ranges, "additional_pod_ranges_config.pod_range_names"),
      serviceRange: textAt(ranges, "services_secondary_range_name"),
      controlPlaneCidr: isPrivate ? textAt(cluster, "private_cluster_config.master_ipv4_cidr_block") : undefined,
      datapath: cluster.datapath_provider === "ADVANCED_DATAPATH" ? undefined : older,
      dualStack: ranges.stack_type === "IPV4_IPV6" || undefined,
      // The firewall stays with the network.
      webhookFirewall: isPrivate ? false : undefined,
    },
    { project: cluster.project },
  );
}

function poolSettings(draft: Draft, pool: StateResource, clusterZones: readonly string[], email?: string): AnyMap {
  const { values } = pool;
  const node = blockAt(values, "node_config");
  // GKE adds labels of its own, which the provider does not compare.
  const vmLabels = Object.fromEntries(
    Object.entries(mapAt(node, "resource_labels")).filter(([key]) => !key.startsWith("goog-gke")),
  );
  // An import reads no taints, so the first apply sends the same ones again.
  draft.amend(pool, { cluster: draft.name, node_config: [{ ...node, resource_labels: vmLabels, taint: [] }] });

  const zones = textsAt(values, "node_locations").sort();
  const zoneCount = zones.length || clusterZones.length || 1;
  const scaling = mapValues(blockAt(values, "autoscaling"), (value) => value || undefined);
  const total = (bound: string): unknown => scaling[`total_${bound}`] ?? Number(scaling[bound] ?? 0) * zoneCount;
  const [upgrade, management] = [blockAt(values, "upgrade_settings"), blockAt(values, "management")];
  const isSurge = upgrade.strategy !== "BLUE_GREEN";
  const [gpu] = listAt(node, "guest_accelerator").map((one) => mapAt(one));
  const confidential = blockAt(node, "confidential_nodes");
  const account = textAt(node, "service_account");
  return withoutDefaults(
    {
      machineType: node.machine_type,
      ...(total("max_node_count")
        ? {
            autoscaling: withoutDefaults(
              { min: total("min_node_count"), max: total("max_node_count"), locationPolicy: scaling.location_policy },
              { locationPolicy: node.spot ? "ANY" : "BALANCED" },
            ),
          }
        : { count: Number(values.node_count) * zoneCount }),
      zones: isSame(asSets(zones), asSets(clusterZones)) ? undefined : zones,
      spot: node.spot,
      imageType: textAt(node, "image_type")?.toUpperCase(),
      disk: withoutDefaults(
        { sizeGb: node.disk_size_gb || undefined, type: textAt(node, "disk_type") },
        { sizeGb: 100 },
      ),
      gpu:
        gpu &&
        withoutDefaults(
          {
            type: gpu.type,
            count: gpu.count,
            driver: textAt(gpu, "gpu_driver_installation_config.gpu_driver_version"),
          },
          { count: 1, driver: "DEFAULT" },
        ),
      localSsds: blockAt(node, "ephemeral_storage_local_ssd_config").local_ssd_count || undefined,
      kubelet: kubeletOf(blockAt(node, "kubelet_config")),
      confidential: confidential.enabled ? (textAt(confidential, "confidential_instance_type") ?? true) : undefined,
      maxPodsPerNode: values.max_pods_per_node || undefined,
      secureBoot: blockAt(node, "shielded_instance_config").enable_secure_boot === true,
      autoRepair: management.auto_repair,
      upgrade: withoutDefaults(
        {
          auto: management.auto_upgrade,
          ...(isSurge
            ? { maxSurge: upgrade.max_surge, maxUnavailable: upgrade.max_unavailable }
            : { blueGreen: blueGreenOf(upgrade) }),
        },
        { auto: true, ...SURGE_DEFAULTS },
      ),
      nodeLabels: node.labels,
      vmLabels,
      taints: taintsAt(node),
      serviceAccount: account?.includes("@") ? account : undefined,
    },
    {
      spot: false,
      imageType: "COS_CONTAINERD",
      maxPodsPerNode: DEFAULT_PODS_PER_NODE,
      secureBoot: true,
      autoRepair: true,
      serviceAccount: email,
    },
  );
}

/** A rollout in shares of the pool has no key. */
function blueGreenOf(upgrade: AnyMap): AnyMap | undefined {
  const settings = blockAt(upgrade, "blue_green_settings");
  const rollout = blockAt(settings, "standard_rollout_policy");
  const [batchSoak, soak] = [textAt(rollout, "batch_soak_duration"), textAt(settings, "node_pool_soak_duration")];
  return rollout.batch_node_count
    ? withoutDefaults({ batchNodes: rollout.batch_node_count, batchSoak, soak })
    : undefined;
}

/** The key always states these three. Where the pool has others, `transform` alone says it in fewer lines. */
function kubeletOf(config: AnyMap): AnyMap | undefined {
  const {
    cpu_manager_policy: policy,
    cpu_cfs_quota: cpuCfsQuota,
    insecure_kubelet_readonly_port_enabled: port,
  } = config;
  if (!policy || cpuCfsQuota === undefined || port !== "FALSE") return undefined;
  const schema = gkePoolSchema.shape.kubelet.unwrap();
  const given = Object.entries(config).flatMap(([name, value]) =>
    value && camelCase(name) in schema.shape ? [[camelCase(name), value]] : [],
  );
  const settings = withoutDefaults({ ...Object.fromEntries(given), cpuCfsQuota } as AnyMap, { cpuCfsQuota: true });
  return schema.safeParse(settings).success ? settings : undefined;
}
