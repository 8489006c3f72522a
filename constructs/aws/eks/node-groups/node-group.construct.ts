import { AutoscalingGroupTagA } from "@cdktf/provider-aws/lib/autoscaling-group-tag";
import { EksNodeGroup, type EksNodeGroupConfig } from "@cdktf/provider-aws/lib/eks-node-group";
import { conditional, Fn, Token } from "cdktf";
import type { Construct } from "constructs";
import { unlessEmpty } from "../../../core/maps";
import { isToken } from "../../../core/tokens";
import { dependablesOf, type ComponentProps, type Dependency } from "../../../terraform/component.construct";
import { namePrefixOf } from "./schema";
import { amiTypeFor, architectureOf, ARM_FAMILY, hasCustomImage } from "./images";
import { LaunchedGroup, type LaunchProps, type LaunchTemplateParts } from "./launch-template.construct";
import type { NodeGroupSpec } from "./schema";

export interface NodeGroupParts extends LaunchTemplateParts {
  nodeGroup: EksNodeGroupConfig;
}

interface NodeGroupProps extends Omit<LaunchProps, "transform">, ComponentProps<NodeGroupParts> {
  /** The control plane's version, as a token, so that it is upgraded before the nodes. */
  readonly version: string;
  readonly roleArn: string;
  readonly subnetIds: string[];
  /** What the nodes need, and their launch template does not. */
  readonly needs: readonly Dependency[];
}

const TAG_KEY_LIMIT = 128;
const NODE_TEMPLATE = "k8s.io/cluster-autoscaler/node-template";
const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

/** A managed node group and its launch template. */
export class NodeGroup extends LaunchedGroup {
  readonly nodeGroup: EksNodeGroup;

  constructor(scope: Construct, id: string, props: NodeGroupProps) {
    super(scope, id, props);
    const { cluster, spec, transform } = props;
    const { maxUnavailable, launchTemplate, capacityBlock } = spec;
    const namePrefix = namePrefixOf(id);
    const isTypeInTemplate = capacityBlock !== undefined || (launchTemplate && launchTemplate.setsInstanceType);
    const template = this.templateOf(props, namePrefix);
    this.nodeGroup = this.add(
      EksNodeGroup,
      "",
      {
        clusterName: cluster.name,
        ...(spec.name === undefined ? { nodeGroupNamePrefix: namePrefix } : { nodeGroupName: spec.name }),
        nodeRoleArn: props.roleArn,
        subnetIds: props.subnetIds,
        ...(!hasCustomImage(spec) && {
          version: spec.kubernetesVersion ?? props.version,
          releaseVersion: spec.releaseVersion,
          amiType: spec.amiType ?? amiTypeOf(spec),
        }),
        instanceTypes: isTypeInTemplate ? undefined : spec.instanceTypes,
        capacityType: capacityTypeOf(spec),
        launchTemplate: template,
        diskSize: template ? undefined : spec.disk.size,
        scalingConfig: { minSize: spec.min, maxSize: spec.max, desiredSize: spec.desired ?? spec.min },
        updateConfig:
          typeof maxUnavailable === "string"
            ? { maxUnavailablePercentage: parseInt(maxUnavailable) }
            : { maxUnavailable },
        nodeRepairConfig: spec.repair === undefined ? undefined : { enabled: spec.repair },
        labels: unlessEmpty(spec.labels),
        taint: unlessEmpty(spec.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECTS[effect] }))),
        tags: unlessEmpty({ ...cluster.tags, ...spec.tags }),
        timeouts: spec.timeouts,
        dependsOn: dependablesOf(props.needs),
        lifecycle: {
          // A replacement has nodes before the old group is drained. Two groups cannot share a fixed name.
          createBeforeDestroy: spec.name === undefined || undefined,
          // A group of a fixed size is resized by Terraform, because no autoscaler can.
          ignoreChanges: spec.min === spec.max ? undefined : ["scaling_config[0].desired_size"],
        },
      },
      this.keyed(transform?.nodeGroup),
    );
    if (isToken(spec.min) || spec.min === 0) this.describeToAutoscaler(spec);
  }

  private templateOf(props: NodeGroupProps, namePrefix: string): EksNodeGroupConfig["launchTemplate"] {
    const { launchTemplate: given } = props.spec;
    if (given === false) return undefined;
    if (given)
      return { id: given.id, version: isToken(given.version) ? Token.asString(given.version) : `${given.version}` };
    const template = this.addLaunchTemplate(props, namePrefix);
    return { id: template.id, version: Token.asString(template.latestVersion) };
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
}

function amiTypeOf(spec: NodeGroupSpec): string {
  const literal = spec.instanceTypes.find((type) => !isToken(type));
  if (literal !== undefined) return amiTypeFor(spec, architectureOf(literal));
  const isArm = Fn.can(Fn.regex(ARM_FAMILY.source, Fn.element(spec.instanceTypes, 0)));
  return Token.asString(conditional(isArm, amiTypeFor(spec, "ARM_64"), amiTypeFor(spec, "x86_64")));
}

function capacityTypeOf({ spot, capacityBlock }: NodeGroupSpec): string {
  if (capacityBlock !== undefined) return "CAPACITY_BLOCK";
  return spot ? "SPOT" : "ON_DEMAND";
}
