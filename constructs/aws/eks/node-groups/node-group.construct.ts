import { AutoscalingGroupTagA } from "@cdktf/provider-aws/lib/autoscaling-group-tag";
import { EksNodeGroup, type EksNodeGroupConfig } from "@cdktf/provider-aws/lib/eks-node-group";
import {
  LaunchTemplate,
  type LaunchTemplateBlockDeviceMappings,
  type LaunchTemplateConfig,
} from "@cdktf/provider-aws/lib/launch-template";
import { conditional, Fn, Token } from "cdktf";
import type { Construct } from "constructs";
import { unlessEmpty } from "../../../core/maps";
import { shorten } from "../../../core/names";
import { isToken } from "../../../core/tokens";
import { GENERATED_SUFFIX } from "../../names";
import { amiTypeFor, architectureOf, ARM_FAMILY, type NodeGroupSpec } from "./schema";
import { launchUserData } from "./user-data";
import { Component, dependablesOf, type ComponentProps, type Dependency } from "../../../terraform/component.construct";
import { applyTransform, type Transform } from "../../../terraform/transform";
import type { IEksCluster } from "../cluster-ref";

export interface NodeGroupParts {
  nodeGroup: EksNodeGroupConfig;
  launchTemplate: LaunchTemplateConfig;
}

interface NodeGroupProps extends ComponentProps<NodeGroupParts> {
  readonly cluster: Pick<IEksCluster, "facts" | "name" | "securityGroupId" | "tags">;
  /** The control plane's version, as a token, so that it is upgraded before the nodes. */
  readonly version: string;
  readonly spec: NodeGroupSpec;
  readonly roleArn: string;
  readonly subnetIds: string[];
  /** What the nodes need, and their launch template does not. */
  readonly ground: readonly Dependency[];
}

const NAME_LIMIT = 63;
const SHORTEST_TEMPLATE_NAME = 3;
const TAG_KEY_LIMIT = 128;
const NODE_TEMPLATE = "k8s.io/cluster-autoscaler/node-template";
const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

/** A managed node group and its launch template. */
export class NodeGroup extends Component {
  readonly nodeGroup: EksNodeGroup;

  constructor(scope: Construct, id: string, props: NodeGroupProps) {
    super(scope, id, props);
    const { cluster, spec, transform } = props;
    const tags = { ...cluster.tags, ...spec.tags };
    const namePrefix = `${shorten(id, NAME_LIMIT - GENERATED_SUFFIX - 1)}-`;
    const instanceTags = { Name: `${cluster.facts.name}-${id}`, ...tags };
    const userData = launchUserData(spec);

    const template = this.add(
      LaunchTemplate,
      "",
      {
        namePrefix: namePrefix.padEnd(SHORTEST_TEMPLATE_NAME, "-"),
        updateDefaultVersion: true,
        blockDeviceMappings: disksOf(spec),
        metadataOptions: {
          httpEndpoint: "enabled",
          httpTokens: "required",
          httpPutResponseHopLimit: spec.metadataHopLimit,
        },
        // EKS adds the cluster's group only to a template that names none.
        vpcSecurityGroupIds:
          unlessEmpty(spec.securityGroupIds) &&
          Token.asList(Fn.concat([[cluster.securityGroupId], spec.securityGroupIds])),
        userData: userData && Fn.base64encode(Fn.jsondecode(this.json("user-data", userData))),
        tagSpecifications: ["instance", "volume", "network-interface"].map((resourceType) => ({
          resourceType,
          tags: instanceTags,
        })),
        tags: unlessEmpty(tags),
      },
      this.keyed(transform?.launchTemplate),
    );

    this.nodeGroup = this.add(
      EksNodeGroup,
      "",
      {
        clusterName: cluster.name,
        nodeGroupNamePrefix: namePrefix,
        nodeRoleArn: props.roleArn,
        subnetIds: props.subnetIds,
        version: props.version,
        releaseVersion: spec.releaseVersion,
        amiType: spec.amiType ?? amiTypeOf(spec),
        instanceTypes: spec.instanceTypes,
        capacityType: spec.spot ? "SPOT" : "ON_DEMAND",
        launchTemplate: { id: template.id, version: Token.asString(template.latestVersion) },
        scalingConfig: { minSize: spec.min, maxSize: spec.max, desiredSize: spec.desired ?? spec.min },
        updateConfig: { maxUnavailable: spec.maxUnavailable },
        labels: unlessEmpty(spec.labels),
        taint: unlessEmpty(spec.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECTS[effect] }))),
        tags: unlessEmpty(tags),
        timeouts: spec.timeouts,
        dependsOn: dependablesOf(props.ground),
        lifecycle: {
          // A replacement has nodes before the old group is drained.
          createBeforeDestroy: true,
          // A group of a fixed size is resized by Terraform, because no autoscaler can.
          ignoreChanges: spec.min === spec.max ? undefined : ["scaling_config[0].desired_size"],
        },
      },
      this.keyed(transform?.nodeGroup),
    );
    if (isToken(spec.min) || spec.min === 0) this.describeToAutoscaler(spec);
  }

  /**
   * With no node to look at, Cluster Autoscaler reads what one would be like from the Auto Scaling group's tags. EKS
   * puts the discovery tags there itself, but none of a node group's own.
   */
  private describeToAutoscaler({ labels, taints, disk }: NodeGroupSpec): void {
    const autoscalingGroupName = this.nodeGroup.resources.get(0).autoscalingGroups.get(0).name;
    const hints = new Map([
      ["resources/ephemeral-storage", `${Token.asString(disk.size)}G`],
      ...Object.entries(labels).map(([key, value]) => [`label/${key}`, value] as const),
      ...taints.map(({ key, value = "", effect }) => [`taint/${key}`, `${value}:${effect}`] as const),
    ]);
    for (const [name, value] of hints) {
      const key = `${NODE_TEMPLATE}/${name}`;
      // What no tag can hold, the autoscaler gets from DescribeNodegroup.
      if (isToken(key) || key.length > TAG_KEY_LIMIT) continue;
      this.add(AutoscalingGroupTagA, name, { autoscalingGroupName, tag: { key, value, propagateAtLaunch: false } });
    }
  }

  /** Hands a transform the group's name as its key. */
  private keyed<Config>(transform?: Transform<Config>): Transform<Config> {
    return (config) => applyTransform(config, this.node.id, transform);
  }
}

function amiTypeOf(spec: NodeGroupSpec): string {
  const literal = spec.instanceTypes.find((type) => !isToken(type));
  if (literal !== undefined) return amiTypeFor(spec, architectureOf(literal));
  const isArm = Fn.can(Fn.regex(ARM_FAMILY.source, Fn.element(spec.instanceTypes, 0)));
  return Token.asString(conditional(isArm, amiTypeFor(spec, "ARM_64"), amiTypeFor(spec, "x86_64")));
}

function disksOf({ os, disk }: NodeGroupSpec): LaunchTemplateBlockDeviceMappings[] {
  const encrypted = { encrypted: "true", kmsKeyId: disk.keyArn, deleteOnTermination: "true" };
  const data = {
    ...encrypted,
    volumeSize: disk.size,
    volumeType: disk.type,
    iops: disk.iops,
    throughput: disk.throughput,
  };
  if (os === "al2023") return [{ deviceName: "/dev/xvda", ebs: data }];
  // Bottlerocket's first volume holds only the system, and keeps the image's size.
  return [
    { deviceName: "/dev/xvda", ebs: { ...encrypted, volumeType: "gp3" } },
    { deviceName: "/dev/xvdb", ebs: data },
  ];
}
