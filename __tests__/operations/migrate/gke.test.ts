import { migrated, resource } from "./states";

const place = { project: "example-project", location: "europe-west1" };
const node_locations = ["europe-west1-b", "europe-west1-c"];

const cluster = (more = {}) =>
  resource("google_container_cluster.shop", {
    ...place,
    name: "shop",
    node_locations,
    network: "projects/host-project/global/networks/main",
    subnetwork: "projects/host-project/regions/europe-west1/subnetworks/nodes",
    networking_mode: "VPC_NATIVE",
    ip_allocation_policy: [{ cluster_secondary_range_name: "pods", stack_type: "IPV4" }],
    release_channel: [{ channel: "REGULAR" }],
    enable_shielded_nodes: true,
    binary_authorization: [{ evaluation_mode: "DISABLED" }],
    cost_management_config: [{ enabled: false }],
    gateway_api_config: [{ channel: "CHANNEL_DISABLED" }],
    remove_default_node_pool: true,
    ...more,
  });

const pool = (node = {}, more = {}) =>
  resource("google_container_node_pool.general", {
    ...place,
    name: "general",
    cluster: "projects/example-project/locations/europe-west1/clusters/shop",
    node_locations,
    node_count: 2,
    management: [{ auto_repair: true, auto_upgrade: true }],
    node_config: [
      { machine_type: "e2-standard-4", service_account: "nodes@example-project.iam.gserviceaccount.com", ...node },
    ],
    ...more,
  });

const NEW_ON_POOLS = ["node_config.labels", "node_drain_config"];
const POOL = "google_container_node_pool.cluster_pool-general";

test("a cluster keeps its shared network, and a pool its size", () => {
  const { shop, moves, additions } = migrated([cluster(), pool()]);
  expect(shop.network).toEqual({
    name: "main",
    subnetwork: "nodes",
    project: "host-project",
    podRange: "pods",
    datapath: "LEGACY",
  });
  expect(shop.nodePools.general).toMatchObject({ machineType: "e2-standard-4", count: 4 });
  expect(shop.imports.infra).toEqual({
    "google_container_cluster.cluster": "projects/example-project/locations/europe-west1/clusters/shop",
    [POOL]: "example-project/europe-west1/shop/general",
  });
  expect([moves.flatMap(({ changes }) => changes), additions]).toEqual([NEW_ON_POOLS, []]);
});

test("a default pool that still runs is not deleted", () => {
  const withDefault = cluster({ remove_default_node_pool: false, node_pool: [{ name: "default-pool" }] });
  const { shop, notes } = migrated([withDefault, pool()]);
  expect(shop.transform["google_container_cluster.cluster"].removeDefaultNodePool).toBe(false);
  expect(notes).toEqual([expect.stringContaining("default-pool")]);
});

test("what would replace a pool is kept, and a secret in its metadata becomes a variable", () => {
  const metadata = { "disable-legacy-endpoints": "true", "api-token": "s3cr3t-token" };
  const { shop, everything } = migrated([cluster(), pool({ preemptible: true, oauth_scopes: ["logging"], metadata })]);
  expect(shop.transform[POOL].nodeConfig).toMatchObject({
    preemptible: true,
    oauthScopes: ["logging"],
    metadata: { "api-token": { $variable: expect.any(String) } },
  });
  expect(everything).not.toContain("s3cr3t");
});

test("a VM's startup script is not written, and does not replace the VM", () => {
  const values = { id: "a", metadata: { "api-token": "CANARY" }, metadata_startup_script: "echo CANARY" };
  const { blocksOf, everything } = migrated([cluster(), pool(), resource("google_compute_instance.a", values)]);
  expect(blocksOf("shop/infra").resource.google_compute_instance.a).toEqual({
    metadata: { "api-token": "${var.a_metadata_api_token}", "startup-script": "${var.a_metadata_startup_script}" },
  });
  expect(everything).not.toContain("CANARY");
});

test("the report names the network tags that a new pool needs for the old firewall rules", () => {
  const rule = resource("google_compute_firewall.hooks", { id: "a", name: "hooks", target_tags: ["gke-shop", "db"] });
  const { notes } = migrated([cluster(), pool({ tags: ["gke-shop", "gke-shop-general"] }), rule]);
  expect(notes).toEqual([expect.stringContaining('"networkTags: [gke-shop]"')]);
});

test("a pool's blue-green upgrade, Confidential VMs and kubelet go under their keys", () => {
  const standard_rollout_policy = [{ batch_node_count: 2, batch_percentage: 0, batch_soak_duration: "60s" }];
  const blue_green_settings = [{ node_pool_soak_duration: "7200s", standard_rollout_policy }];
  const kubelet = { cpu_manager_policy: "static", cpu_cfs_quota: true, pod_pids_limit: 4096, cpu_cfs_quota_period: "" };
  const { shop, moves } = migrated([
    cluster(),
    pool(
      {
        machine_type: "n2d-standard-4",
        confidential_nodes: [{ enabled: true }],
        kubelet_config: [{ ...kubelet, insecure_kubelet_readonly_port_enabled: "FALSE" }],
      },
      { upgrade_settings: [{ strategy: "BLUE_GREEN", blue_green_settings }] },
    ),
  ]);
  expect(shop.nodePools.general).toMatchObject({
    confidential: true,
    kubelet: { cpuManagerPolicy: "static", podPidsLimit: 4096 },
    upgrade: { blueGreen: { batchNodes: 2, batchSoak: "60s", soak: "7200s" } },
  });
  expect(JSON.stringify(shop.transform)).not.toMatch(/kubelet|confidential|upgradeSettings/);
  expect(moves.flatMap(({ changes }) => changes)).toEqual(NEW_ON_POOLS);
});

test("a cluster whose only pool is inside its own block moves too", () => {
  const { shop } = migrated([cluster({ remove_default_node_pool: false, node_pool: [{ name: "default-pool" }] })]);
  expect(Object.keys(shop.imports.infra)).toEqual(["google_container_cluster.cluster"]);
});

test("a setting that would stop the first plan is kept, under its key or in a transform", () => {
  const settings = {
    addons_config: [{ gke_backup_agent_config: [{ enabled: true }] }],
    master_authorized_networks_config: [{ cidr_blocks: [], gcp_public_cidrs_access_enabled: false }],
    logging_config: [{ enable_components: ["SYSTEM_COMPONENTS"] }],
  };
  const { shop, moves } = migrated([cluster(settings), pool({ kubelet_config: [{ cpu_manager_policy: "static" }] })]);
  expect(shop).toMatchObject({ features: { backup: true }, authorizedNetworks: [] });
  expect(shop.transform["google_container_cluster.cluster"].loggingConfig).toEqual({
    enableComponents: ["SYSTEM_COMPONENTS"],
  });
  expect(shop.transform[POOL].nodeConfig.kubeletConfig).toEqual({ cpuManagerPolicy: "static" });
  expect(moves.flatMap(({ changes }) => changes)).toEqual(NEW_ON_POOLS);
});

test("a feature that GKE does not report is sent as off, and one that no key can say is kept", () => {
  const features = { cost_management_config: [], gateway_api_config: [{ channel: "CHANNEL_EXPERIMENTAL" }] };
  const { shop, moves } = migrated([cluster(features), pool()]);
  expect(moves.flatMap(({ changes }) => changes)).toEqual(["cost_management_config", ...NEW_ON_POOLS]);
  const kept = shop.transform["google_container_cluster.cluster"];
  expect([kept.gatewayApiConfig, kept.costManagementConfig]).toEqual([{ channel: "CHANNEL_EXPERIMENTAL" }, undefined]);
});

test("a cluster's own default for pods per node is kept, so that a new pool may inherit it", () => {
  const keptOf = (pods) =>
    migrated([cluster({ default_max_pods_per_node: pods }), pool()]).shop.transform["google_container_cluster.cluster"];
  expect([64, 110].map((pods) => keptOf(pods).defaultMaxPodsPerNode)).toEqual([64, undefined]);
});

test("the old provider's default labels become the cluster's own", () => {
  const terraform_labels = { tier: "web", team: "platform", "goog-terraform-provisioned": "true" };
  const labels = { resource_labels: { tier: "web" }, terraform_labels, effective_labels: terraform_labels };
  const { shop, unread } = migrated([cluster(labels), pool()]);
  expect(shop.labels).toEqual({ tier: "web", team: "platform" });
  expect(shop.transform["google_container_cluster.cluster"].resourceLabels).toEqual({ "managed-by": null });
  expect(unread.google_container_cluster).toEqual(expect.arrayContaining(["resource_labels", "terraform_labels"]));
});
