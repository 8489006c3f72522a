import type {
  ContainerClusterConfig,
  ContainerClusterMaintenancePolicy,
  ContainerClusterMasterAuthorizedNetworksConfig,
} from "@cdktf/provider-google/lib/container-cluster";
import { Fn, TerraformIterator, type TerraformResourceLifecycle } from "cdktf";
import { unlessEmpty } from "../../core/maps";
import { hasToken, isToken } from "../../core/tokens";
import type { NamedClusterSpec } from "./schema";
import { recurringWindow, type MaintenanceSpec } from "./maintenance";
import { isNewNetwork } from "./network";
import { expression } from "../../terraform/text.construct";
import type { NodeDefaults } from "./cluster-ref.construct";
import type { Placement } from "./network.construct";
import { baseNodeConfig } from "./node-pool.construct";

/** The settings of the `google_container_cluster`. */
export function clusterConfig(spec: NamedClusterSpec, place: Placement, nodes: NodeDefaults): ContainerClusterConfig {
  const { name, project, location, network, privateNodes, endpoint, encryption } = spec;
  return {
    name,
    project,
    location,
    nodeLocations: otherZones(spec),
    minMasterVersion: spec.kubernetesVersion,
    releaseChannel: { channel: spec.releaseChannel },
    maintenancePolicy: spec.maintenance && maintenancePolicy(spec.maintenance),
    deletionProtection: spec.deletionProtection,
    resourceLabels: { "managed-by": "keelson", ...spec.labels },

    network: place.networkId,
    subnetwork: place.subnetworkId,
    networkingMode: "VPC_NATIVE",
    ipAllocationPolicy: { clusterSecondaryRangeName: place.podRange, servicesSecondaryRangeName: place.serviceRange },
    // Dataplane V2 enforces NetworkPolicy by itself, and GKE refuses Calico beside it.
    datapathProvider: "ADVANCED_DATAPATH",
    networkPolicy: { enabled: false },
    // GKE may turn this on by itself and never off, and the provider would replace the cluster to get its `false` back.
    enableL4IlbSubsetting: true,
    enableIntranodeVisibility: isNewNetwork(network) ? network.flowLogs : undefined,
    // Stated either way: without the block, the provider would leave nodes private while their NAT is removed.
    privateClusterConfig: privateNodes
      ? {
          enablePrivateNodes: true,
          enablePrivateEndpoint: !endpoint.public,
          masterIpv4CidrBlock: place.controlPlaneCidr,
        }
      : { enablePrivateNodes: false },
    controlPlaneEndpointsConfig: { dnsEndpointConfig: { allowExternalTraffic: endpoint.dns } },
    masterAuthorizedNetworksConfig: authorizedNetworks(spec),

    masterAuth: { clientCertificateConfig: { issueClientCertificate: false } },
    workloadIdentityConfig: { workloadPool: `${project}.svc.id.goog` },
    enableShieldedNodes: true,
    // Stated either way: without the block, the provider would leave a key that was taken out of the settings in use.
    databaseEncryption: { state: encryption.secretsKey ? "ENCRYPTED" : "DECRYPTED", keyName: encryption.secretsKey },

    // GKE makes no cluster without a pool.
    removeDefaultNodePool: true,
    initialNodeCount: 1,
    nodeConfig: baseNodeConfig(nodes),
    lifecycle: lifecycle(spec),
    timeouts: spec.timeouts,
  };
}

function lifecycle({ encryption }: NamedClusterSpec): TerraformResourceLifecycle {
  // The temporary pool's settings vanish with it, and would then replace the cluster in every plan.
  const ignoreChanges = ["initial_node_count", "node_config"];
  if (encryption.secretsKey === undefined) return { ignoreChanges };
  // From 1.35 on, GKE answers ENCRYPTED with ALL_OBJECTS_ENCRYPTION_ENABLED, which google 6.x takes for a change.
  const state = "database_encryption[0].state";
  return {
    ignoreChanges: [...ignoreChanges, state],
    // With the state ignored, a key that is added later would encrypt nothing.
    postcondition: [
      {
        condition: expression(`self.${state} != "DECRYPTED"`),
        errorMessage:
          "Terraform cannot turn on the encryption of Secrets in a cluster that exists. Apply the key's google_kms_crypto_key_iam_member with -target, run gcloud container clusters update with --database-encryption-key, and plan again.",
      },
    ],
  };
}

/** The provider refuses a zonal cluster's own zone among its `node_locations`. */
function otherZones({ zones, location }: NamedClusterSpec): string[] | undefined {
  if (zones === undefined) return undefined;
  return hasToken([zones, location]) ? Fn.setsubtract(zones, [location]) : zones.filter((zone) => zone !== location);
}

function authorizedNetworks(spec: NamedClusterSpec): ContainerClusterMasterAuthorizedNetworksConfig | undefined {
  // GKE refuses a private endpoint without the list, even an empty one.
  const ranges = spec.authorizedNetworks ?? (spec.endpoint.public ? undefined : []);
  if (ranges === undefined) return undefined;
  const each = isToken(ranges) ? TerraformIterator.fromList(ranges) : undefined;
  return {
    cidrBlocks: each?.dynamic({ cidr_block: each.value }) ?? unlessEmpty(ranges.map((cidrBlock) => ({ cidrBlock }))),
    // Otherwise any Google Cloud customer's VM counts as authorized.
    gcpPublicCidrsAccessEnabled: false,
  };
}

function maintenancePolicy(maintenance: MaintenanceSpec): ContainerClusterMaintenancePolicy {
  const exclusions = Object.entries(maintenance.exclusions).map(([exclusionName, { start, end, scope }]) => ({
    exclusionName,
    startTime: start,
    endTime: end,
    exclusionOptions: { scope },
  }));
  return { recurringWindow: recurringWindow(maintenance), maintenanceExclusion: unlessEmpty(exclusions) };
}
