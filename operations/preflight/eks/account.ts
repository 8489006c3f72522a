// What several of the EKS checks ask AWS.
import pLimit from "p-limit";
import type { PreflightCall } from "../../../constructs/aws/terraform-cloud/policies";
import { namePrefixOf, type NodeGroupSpec } from "../../../constructs/aws/eks/node-groups/schema";
import { isNewNetwork } from "../../../constructs/aws/vpc/schema";
import { getOrInsert, type Path, type Severity } from "../../../constructs/core";
import { isNamed } from "../../../constructs/terraform/recovery";
import type { EksClusterSpec } from "../../../stacks/eks/schema";
import { realName } from "../../../stacks/fleet/cluster-kind";
import type { AwsCli } from "../../live/program";
import type { Deployment } from "../checks";

export interface LiveEksCluster {
  readonly version: string;
  readonly status: string;
  readonly resourcesVpcConfig: { readonly subnetIds?: string[] };
  readonly accessConfig?: { readonly authenticationMode?: string };
  readonly identity?: { readonly oidc?: { readonly issuer?: string } };
  readonly computeConfig?: { readonly enabled?: boolean };
  readonly kubernetesNetworkConfig?: { readonly ipFamily?: string };
}

export interface Subnet {
  readonly SubnetId: string;
  readonly VpcId: string;
  readonly AvailabilityZone: string;
  readonly AvailabilityZoneId: string;
  readonly AvailableIpAddressCount: number;
  readonly MapPublicIpOnLaunch?: boolean;
  readonly Ipv6CidrBlockAssociationSet?: unknown[];
}

export interface Instance {
  readonly InstanceType: string;
  readonly InstanceLifecycle?: string;
  readonly CpuOptions?: { readonly CoreCount: number; readonly ThreadsPerCore: number };
  readonly Tags?: { readonly Key: string; readonly Value: string }[];
}

export interface Reservation {
  readonly CapacityReservationId: string;
  readonly InstanceType: string;
  readonly AvailabilityZone: string;
  readonly AvailableInstanceCount: number;
  readonly State: string;
}

/** A managed node group whose size and instance types are known. */
export interface Group extends NodeGroupSpec {
  readonly key: string;
  readonly path: Path;
}

export const SUBNET_SETTINGS = [
  "network.subnetIds",
  "network.controlPlaneSubnetIds",
  "network.podSubnetIds.*",
  "nodeGroups.*.subnetIds",
  "fargateProfiles.*.subnetIds",
  "karpenter.nodeClasses.*.subnetSelectorTerms.id",
];

/** Each call is a process. */
const CALLS_AT_ONCE = 6;

export class AwsAccount {
  id = "";
  /** The cluster, if it exists. */
  live?: LiveEksCluster;
  /** The Kubernetes version that it is about to move to. */
  upgrade?: string;
  private readonly answers = new Map<string, Promise<object>>();
  private readonly limit = pLimit(CALLS_AT_ONCE);

  constructor(
    readonly deployment: Deployment,
    readonly spec: EksClusterSpec,
    private readonly cli: AwsCli,
  ) {}

  get name(): string {
    return realName(this.deployment.cluster);
  }

  /**
   * The severity of what would stop a first apply. A running cluster may have a way around it and must stay deployable,
   * so there it is a warning.
   */
  get untilApplied(): Severity {
    return this.live ? "warning" : "error";
  }

  /** Calls AWS. Only the calls that the plan role may make are accepted. The answer is empty if there is no such object. */
  ask<Answer>(call: PreflightCall, input: object = {}): Promise<Partial<Answer>> {
    return getOrInsert(this.answers, JSON.stringify([call, input]), () => this.limit(() => this.cli(call, input)));
  }

  /** Lists EC2 objects by filters. Asking by ID would fail the whole call if one were missing. */
  async find<Item>(
    call: PreflightCall,
    list: string,
    filters: Record<string, readonly string[]> = {},
    more = {},
  ): Promise<Item[]> {
    const Filters = Object.entries(filters).map(([Name, values]) => ({ Name, Values: [...new Set(values)] }));
    if (Filters.some(({ Values }) => Values.length === 0)) return [];
    return (
      (await this.ask<Record<string, Item[]>>(call, { ...(Filters.length > 0 && { Filters }), ...more }))[list] ?? []
    );
  }

  /** Of these subnets, those that exist. One call serves the file's and the running cluster's. */
  async subnets(ids: readonly string[]): Promise<Subnet[]> {
    const given = this.deployment.settings(...SUBNET_SETTINGS).map(({ value }) => value);
    const all = [...given, ...(this.live?.resourcesVpcConfig.subnetIds ?? [])];
    const found = await this.find<Subnet>("ec2 describe-subnets", "Subnets", { "subnet-id": all });
    return found.filter(({ SubnetId }) => ids.includes(SubnetId));
  }

  groups(): Group[] {
    return Object.entries(this.spec.existing ? {} : this.spec.nodeGroups)
      .map(([key, group]) => ({ ...group, key, path: ["nodeGroups", key] }))
      .filter((group) =>
        (["instanceTypes", "min", "desired", "zones"] as const).every((key) =>
          this.deployment.knows([...group.path, key], group[key]),
        ),
      );
  }

  /** The subnets of a group that is not on a network of Keelson's. */
  subnetsOf({ subnetIds }: Group): Promise<Subnet[]> {
    const network = this.spec.existing ? undefined : this.spec.network;
    return this.subnets(subnetIds ?? (network && !isNewNetwork(network) ? network.subnetIds : []));
  }

  async zonesOf(group: Group): Promise<string[]> {
    const made = this.deployment.settings("network.zones").map(({ value }) => value);
    if (group.subnetIds === undefined && made.length > 0) return group.zones ?? made;
    return [...new Set((await this.subnetsOf(group)).map(({ AvailabilityZone }) => AvailabilityZone))];
  }

  reservations(): Promise<Reservation[]> {
    return this.find("ec2 describe-capacity-reservations", "CapacityReservations");
  }

  /** All instances in the region, whoever owns them. */
  async instances(): Promise<Instance[]> {
    const running = { "instance-state-name": ["pending", "running"] };
    const reservations = await this.find<{ Instances: Instance[] }>("ec2 describe-instances", "Reservations", running);
    return reservations.flatMap(({ Instances }) => Instances);
  }

  /**
   * A group's running nodes that match the file. Nodes of other instance types do not count, because a new group is
   * made beside them.
   */
  async nodesOf({ key, existingName, name = existingName, instanceTypes, spot }: Group): Promise<Instance[]> {
    if (this.live === undefined) return [];
    return (await this.instances()).filter(({ InstanceType, InstanceLifecycle, Tags = [] }) => {
      const tag = (wanted: string): string => Tags.find(({ Key }) => Key === wanted)?.Value ?? "";
      const group = tag("eks:nodegroup-name");
      return (
        tag("eks:cluster-name") === this.name &&
        (group === name || isNamed(group, { name_prefix: namePrefixOf(key) }, "name")) &&
        instanceTypes.includes(InstanceType) &&
        spot === (InstanceLifecycle === "spot")
      );
    });
  }

  /** How many nodes the apply adds to a group. */
  async missingNodes(group: Group): Promise<number> {
    const wanted = this.live ? group.min : (group.desired ?? group.min);
    return Math.max(0, wanted - (await this.nodesOf(group)).length);
  }
}
