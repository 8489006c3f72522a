import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { GkeCluster, GkeNodePool } from "../../../../constructs/exports/gcp";
import { fleetOf } from "../../../support/check";
import { ACCOUNT_EMAIL, gkeCluster, gkePool, gkeSettings, keyIn } from "../../../support/gke";
import { synthStack, synthStacks, testStack } from "../../../support/synth";

const AUTOPILOT = { autopilot: true, location: "asia-east1", nodePools: undefined };
const NODE_ACCOUNT = "${google_service_account.cluster_iam_nodes.email}";

function synth(settings = {}) {
  const { resource, data, output } = synthStacks(fleetOf(gkeCluster(settings)))["shop-infra"];
  const pool = resource.google_container_node_pool?.["cluster_pool-general"];
  return { resource, data, output, cluster: resource.google_container_cluster.cluster, pool };
}

describe("nodes that GKE makes", () => {
  const limits = { cpu: 20, memoryGb: 80, gpus: { "nvidia-l4": 2 } };

  test.each([
    ["Autopilot", AUTOPILOT],
    ["auto-provisioning", { autoProvisioning: { limits } }],
  ])("with %s have the cluster's account, disk key and firewall tag", (_, settings) => {
    const { cluster, resource } = synth({ ...settings, encryption: { diskKey: keyIn("asia-east1") } });
    expect(cluster.cluster_autoscaling.auto_provisioning_defaults).toMatchObject({
      service_account: NODE_ACCOUNT,
      boot_disk_kms_key: keyIn("asia-east1"),
    });
    const { target_tags } = resource.google_compute_firewall.cluster_network_webhooks;
    expect(cluster.node_pool_auto_config.network_tags.tags).toEqual(target_tags);
  });

  test("are limited under GKE's names, and can be turned off again", () => {
    expect(synth({ autoProvisioning: { limits } }).cluster.cluster_autoscaling.resource_limits).toEqual([
      { resource_type: "cpu", maximum: 20 },
      { resource_type: "memory", maximum: 80 },
      { resource_type: "nvidia-l4", maximum: 2 },
    ]);
    expect(synth({ autoProvisioning: false }).cluster.cluster_autoscaling).toEqual({ enabled: false });
  });

  test("leave Autopilot without what the provider refuses beside it", () => {
    const { cluster } = synth({ ...AUTOPILOT, features: { nodeLocalDns: true } });
    const refused = /^(network_policy|remove_default|enable_shielded|enable_intranode|addons_config|node_config)/;
    expect(Object.keys(cluster).filter((key) => refused.test(key))).toEqual([]);
  });

  test("cannot be joined by a pool on Autopilot", () => {
    const stack = testStack();
    new GoogleProvider(stack, "google");
    const cluster = new GkeCluster(stack, "gke", { name: "shop", ...gkeSettings(AUTOPILOT) });
    new GkeNodePool(stack, "web", { cluster, ...gkePool() });
    expect(() => synthStack(stack)).toThrow("gke/pool-on-autopilot");
  });
});

describe("features", () => {
  const all = (value) => ({
    features: Object.fromEntries(
      ["gatewayApi", "costAllocation", "nodeLocalDns", "backup", "gcsFuse", "secretManager", "binaryAuthorization"].map(
        (key) => [key, value],
      ),
    ),
  });

  test.each([
    [true, "CHANNEL_STANDARD", "PROJECT_SINGLETON_POLICY_ENFORCE"],
    [false, "CHANNEL_DISABLED", "DISABLED"],
  ])("that are %s are stated", (enabled, channel, evaluation_mode) => {
    expect(synth(all(enabled)).cluster).toMatchObject({
      gateway_api_config: { channel },
      binary_authorization: { evaluation_mode },
      cost_management_config: { enabled },
      secret_manager_config: { enabled },
      addons_config: {
        dns_cache_config: { enabled },
        gke_backup_agent_config: { enabled },
        gcs_fuse_csi_driver_config: { enabled },
      },
    });
  });

  test("turn their APIs on, after the one that the provider reads the project through", () => {
    const { resource } = synth({ ...all(true), notifications: {}, fleetMembership: {}, enableApis: true });
    const { cluster_cloudresourcemanager: first, ...others } = resource.google_project_service;
    expect(first.service).toBe("cloudresourcemanager.googleapis.com");
    expect(Object.values(others).map(({ service }) => service.split(".")[0])).toEqual(
      expect.arrayContaining(["gkebackup", "secretmanager", "binaryauthorization", "pubsub", "gkehub"]),
    );
    for (const { depends_on } of Object.values(others)) {
      expect(depends_on).toEqual(["google_project_service.cluster_cloudresourcemanager"]);
    }
  });

  test("logs and metrics keep the system's, unless logs are turned off", () => {
    const { cluster } = synth({ logging: { components: ["WORKLOADS"] }, monitoring: { managedPrometheus: false } });
    expect(cluster.logging_config.enable_components).toEqual(["SYSTEM_COMPONENTS", "WORKLOADS"]);
    expect(cluster.monitoring_config.enable_components).toEqual(["SYSTEM_COMPONENTS"]);
    expect(synth({ logging: { components: [] } }).cluster.logging_config.enable_components).toEqual([]);
  });

  test("notifications go to a new topic, unless one is named", () => {
    const made = synth({ notifications: {} });
    expect(made.cluster.notification_config.pubsub.topic).toBe(made.output.notification_topic.value);
    expect(Object.values(made.resource.google_pubsub_topic)).toMatchObject([{ name: "shop-notifications" }]);
    const topic = "projects/example-project/topics/gke";
    expect(synth({ notifications: { topic } }).resource).not.toHaveProperty("google_pubsub_topic");
    expect(synth({ notifications: false }).cluster.notification_config).toEqual({ pubsub: { enabled: false } });
  });

  test("another project's fleet gets its roles before the cluster joins it", () => {
    const fleetGrants = ({ cluster }) => cluster.depends_on.filter((address) => address.includes("_fleet_"));
    expect(fleetGrants(synth({ fleetMembership: { project: "example-host" } }))).toHaveLength(2);
    expect(fleetGrants(synth({ fleetMembership: {} }))).toEqual([]);
  });
});

describe("the network", () => {
  test.each([
    [true, "INTERNAL", true],
    [false, "EXTERNAL", undefined],
  ])("with privateNodes %s has %s IPv6 addresses", (privateNodes, access, hasUla) => {
    const { resource, cluster } = synth({ privateNodes, ranges: { dualStack: true } });
    expect(resource.google_compute_subnetwork.cluster_network).toMatchObject({
      stack_type: "IPV4_IPV6",
      ipv6_access_type: access,
    });
    expect(resource.google_compute_network.cluster_network.enable_ula_internal_ipv6).toBe(hasUla);
    expect(cluster.ip_allocation_policy.stack_type).toBe("IPV4_IPV6");
  });

  test("with Calico has both the policy and its add-on", () => {
    expect(synth({ ranges: { datapath: "CALICO" } }).cluster).toMatchObject({
      datapath_provider: "LEGACY_DATAPATH",
      network_policy: { enabled: true, provider: "CALICO" },
      addons_config: { network_policy_config: { disabled: false } },
    });
  });

  test("keeps the nodes of a pool with its own pod range private", () => {
    const { pool } = synth({ ranges: { additionalPodRanges: { extra: "10.44.0.0/16" } }, pool: { podRange: "extra" } });
    expect(pool.network_config).toEqual({ pod_range: "extra", enable_private_nodes: true });
  });
});

describe("a pool", () => {
  test("with one kubelet setting still enforces CPU limits", () => {
    const { pool } = synth({ pool: { kubelet: { cpuManagerPolicy: "static" } } });
    expect(pool.node_config.kubelet_config).toMatchObject({ cpu_manager_policy: "static", cpu_cfs_quota: true });
  });

  test("with local SSDs does not ignore a change of their number", () => {
    const { pool } = synth({ pool: { machineType: "n2-standard-8", localSsds: 2 } });
    expect(pool.node_config.ephemeral_storage_local_ssd_config).toEqual({ local_ssd_count: 2 });
    expect(pool.lifecycle.ignore_changes.join()).not.toContain("ephemeral_storage");
  });

  test("that GKE starts a confidential cluster with can be confidential", () => {
    const { cluster } = synth({ confidentialNodes: true, pool: { machineType: "c2d-standard-2" } });
    expect(cluster.node_config.machine_type).toMatch(/^n2d-/);
  });

  test("on a cluster that exists comes before its releases", () => {
    const releases = { web: { chart: "oci://registry.example.com/web", version: "1.0.0" } };
    const cluster = gkeCluster({
      existing: true,
      network: undefined,
      pool: { serviceAccount: ACCOUNT_EMAIL },
      releases,
    });
    const stacks = synthStacks(fleetOf(cluster));
    expect(Object.keys(stacks)).toEqual(["shop-addons"]);
    expect(stacks["shop-addons"].resource.helm_release.web.depends_on).toContain(
      "google_container_node_pool.pool-general",
    );
  });
});
