import { ContainerCluster, type ContainerClusterConfig } from "@cdktf/provider-google/lib/container-cluster";
import type { ContainerNodePoolConfig } from "@cdktf/provider-google/lib/container-node-pool";
import { ProjectService, type ProjectServiceConfig } from "@cdktf/provider-google/lib/project-service";
import type { Construct } from "constructs";
import type * as z from "zod";
import { mapValues } from "../../core/maps";
import { checkCluster } from "./rules";
import { namedClusterSchema, factsOf, type GkeFacts } from "./schema";
import { Component, dependablesOf, type ComponentProps } from "../../terraform/component.construct";
import { applyTransform } from "../../terraform/transform";
import {
  connectionOf,
  countZones,
  ExistingGkeCluster,
  type IGkeCluster,
  type NodeDefaults,
  type ExistingGkeClusterProps,
} from "./cluster-ref.construct";
import { clusterConfig } from "./control-plane.construct";
import { GkeIam, type IamConfigs } from "./iam.construct";
import { nodeTag } from "./names.construct";
import { GkeNetwork, type NetworkConfigs } from "./network.construct";
import { GkeNodePool } from "./node-pool.construct";

interface ClusterConfigs extends NetworkConfigs, IamConfigs {
  cluster: ContainerClusterConfig;
  nodePool: ContainerNodePoolConfig;
  api: ProjectServiceConfig;
}

export type GkeClusterProps = z.input<typeof namedClusterSchema> & ComponentProps<ClusterConfigs>;

const APIS = ["compute", "container", "iam"];

/** A VPC-native GKE cluster whose only node pools are the named ones, with its network and its nodes' identity. */
export class GkeCluster extends Component implements IGkeCluster {
  /** Looks up a cluster that exists, to put pools or releases on it. */
  static fromExisting(scope: Construct, id: string, props: ExistingGkeClusterProps): IGkeCluster {
    return new ExistingGkeCluster(scope, id, props);
  }

  /** The `google_container_cluster` resource. */
  readonly cluster: ContainerCluster;
  /** The pools that `nodePools` names. */
  readonly nodePools: Readonly<Record<string, GkeNodePool>>;
  /** The VPC, as `projects/PROJECT/global/networks/NAME`. */
  readonly networkId: string;
  /** The nodes' subnet, as `projects/PROJECT/regions/REGION/subnetworks/NAME`. */
  readonly subnetworkId: string;
  /** The address of the nodes' service account. */
  readonly nodeServiceAccount: string;
  /** The Workload Identity pool, as a token that makes an IAM binding wait until the pool exists. */
  readonly workloadPool: string;
  readonly facts: GkeFacts;
  readonly name: string;
  readonly project: string;
  readonly location: string;
  readonly endpoint: string;
  readonly certificateAuthority?: string;
  readonly zoneCount: number;
  readonly nodeDefaults: NodeDefaults;

  constructor(scope: Construct, id: string, props: GkeClusterProps) {
    super(scope, id, props);
    const spec = this.settings(namedClusterSchema, props, checkCluster);
    const { project, timeouts } = spec;
    const { transform } = props;

    const apis = (spec.enableApis ? APIS : []).map((api) =>
      this.add(
        ProjectService,
        api,
        { project, service: `${api}.googleapis.com`, disableOnDestroy: false },
        transform?.api,
      ),
    );
    const dependsOn = [...this.prerequisites, ...apis];
    const network = new GkeNetwork(this, "network", spec, { dependsOn, transform });
    const iam = new GkeIam(this, "iam", spec, { dependsOn, transform });
    this.networkId = network.placement.networkId;
    this.subnetworkId = network.placement.subnetworkId;
    this.nodeServiceAccount = iam.email;
    this.nodeDefaults = {
      serviceAccount: iam.email,
      networkTag: nodeTag(spec.name),
      diskKey: spec.encryption.diskKey,
      timeouts,
    };

    this.cluster = this.add(
      ContainerCluster,
      "",
      {
        ...clusterConfig(spec, network.placement, this.nodeDefaults),
        // Nodes need their roles and their way out from the first boot to the last.
        dependsOn: dependablesOf([...apis, network, iam]),
      },
      transform?.cluster,
    );
    const connection = connectionOf(this.cluster, spec.endpoint);
    this.facts = factsOf(spec);
    this.name = this.cluster.name;
    this.project = project;
    this.location = spec.location;
    this.endpoint = connection.endpoint;
    this.certificateAuthority = connection.certificateAuthority;
    this.workloadPool = this.cluster.workloadIdentityConfig.workloadPool;
    this.zoneCount = this.facts.zoneCount ?? countZones(this.cluster);

    this.nodePools = mapValues(
      spec.nodePools,
      (pool, name) =>
        new GkeNodePool(this, `pool-${name}`, {
          ...pool,
          name,
          cluster: this,
          transform: { nodePool: (config) => applyTransform(config, name, transform?.nodePool) },
        }),
    );
  }
}
