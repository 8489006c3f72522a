import type { ContainerClusterConfig } from "@cdktf/provider-google/lib/container-cluster";
import { PubsubTopic, type PubsubTopicConfig } from "@cdktf/provider-google/lib/pubsub-topic";
import type { Construct } from "constructs";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { SYSTEM_COMPONENTS } from "./features";
import { derivedName } from "./names.construct";
import type { NamedClusterSpec } from "./schema";

export interface FeatureConfigs {
  topic: PubsubTopicConfig;
}

/** What GKE's features need outside the cluster, and their settings in it. */
export class GkeFeatures extends Component {
  /** The topic that gets the cluster's notifications. */
  readonly topic?: string;
  readonly config: Partial<ContainerClusterConfig>;

  constructor(scope: Construct, id: string, cluster: NamedClusterSpec, props: ComponentProps<FeatureConfigs>) {
    super(scope, id, props);
    const { name, project, notifications } = cluster;
    if (notifications) {
      const topic = { project, name: derivedName(name, "notifications"), labels: { "managed-by": "keelson" } };
      this.topic = notifications.topic ?? this.add(PubsubTopic, "notifications", topic, props.transform?.topic).id;
    }
    this.config = featureConfig(cluster, this.topic);
  }
}

function featureConfig(cluster: NamedClusterSpec, topic: string | undefined): Partial<ContainerClusterConfig> {
  const { features, logging, monitoring, googleGroups, notifications, fleetMembership } = cluster;
  const { gatewayApi = cluster.autopilot ? undefined : false } = features;
  return {
    addonsConfig: addonsConfig(cluster),
    gatewayApiConfig: either(gatewayApi, { channel: "CHANNEL_STANDARD" }, { channel: "CHANNEL_DISABLED" }),
    costManagementConfig: switched(features.costAllocation),
    secretManagerConfig: switched(features.secretManager),
    binaryAuthorization: {
      evaluationMode: features.binaryAuthorization ? "PROJECT_SINGLETON_POLICY_ENFORCE" : "DISABLED",
    },
    loggingConfig: logging && { enableComponents: logging.components.length > 0 ? withSystem(logging.components) : [] },
    monitoringConfig: monitoring && {
      // The provider sends a list that is left out as an empty one, which turns all metrics off.
      enableComponents: withSystem(monitoring.components),
      managedPrometheus: { enabled: monitoring.managedPrometheus },
    },
    authenticatorGroupsConfig: googleGroups === undefined ? undefined : { securityGroup: googleGroups || "" },
    notificationConfig: notifications
      ? { pubsub: { enabled: true, topic, filter: notifications.events && { eventType: notifications.events } } }
      : either(notifications, undefined, { pubsub: { enabled: false } }),
    fleet: fleetMembership && { project: fleetMembership.project ?? cluster.project },
  };
}

function addonsConfig({ features, autopilot, network }: NamedClusterSpec): ContainerClusterConfig["addonsConfig"] {
  const addons = {
    // The provider refuses this block for Autopilot, which always has the cache.
    dnsCacheConfig: autopilot ? undefined : switched(features.nodeLocalDns),
    gkeBackupAgentConfig: switched(features.backup),
    gcsFuseCsiDriverConfig: switched(features.gcsFuse),
    networkPolicyConfig: network.datapath === "DATAPLANE_V2" ? undefined : { disabled: network.datapath !== "CALICO" },
  };
  return Object.values(addons).some(Boolean) ? addons : undefined;
}

function switched(enabled: boolean | undefined): { enabled: boolean } | undefined {
  return enabled === undefined ? undefined : { enabled };
}

function either<Block>(enabled: boolean | undefined, on: Block, off: Block): Block | undefined {
  if (enabled === undefined) return undefined;
  return enabled ? on : off;
}

function withSystem(components: readonly string[]): string[] {
  return [...new Set([SYSTEM_COMPONENTS, ...components])];
}
