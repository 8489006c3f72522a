import { AutoscalingGroupTagA } from "@cdktf/provider-aws/lib/autoscaling-group-tag";
import { DataAwsEksClusters } from "@cdktf/provider-aws/lib/data-aws-eks-clusters";
import { DataAwsEksNodeGroup } from "@cdktf/provider-aws/lib/data-aws-eks-node-group";
import { DataAwsEksNodeGroups } from "@cdktf/provider-aws/lib/data-aws-eks-node-groups";
import { EksNodeGroup, type EksNodeGroupConfig } from "@cdktf/provider-aws/lib/eks-node-group";
import type { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { Aspects, conditional, Fn, ref, Token } from "cdktf";
import type { Construct } from "constructs";
import { hasToken, isToken, once, unlessEmpty } from "../../../core";
import { dependablesOf, type ComponentProps, type Dependency } from "../../../terraform/component.construct";
import { holdAttribute, withProvider } from "../../../terraform/element.construct";
import { CLOUD_EFFECTS } from "../../../kubernetes/fields";
import { expression, isKnownAtPlan } from "../../../terraform/text.construct";
import { GENERATED_SUFFIX } from "../../names";
import { amiTypeFor, architectureOf, ARM_FAMILY, hasCustomImage, labelsOf } from "./images";
import { LaunchedGroup, type LaunchProps, type LaunchTemplateParts } from "./launch-template.construct";
import { namePrefixOf, type NodeGroupSpec } from "./schema";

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

const DESIRED_SIZE = "scaling_config[0].desired_size";
const TAG_KEY_LIMIT = 128;
const NODE_TEMPLATE = "k8s.io/cluster-autoscaler/node-template";

/** A managed node group and its launch template. */
export class NodeGroup extends LaunchedGroup {
  readonly nodeGroup: EksNodeGroup;

  constructor(scope: Construct, id: string, props: NodeGroupProps) {
    super(scope, id, props);
    const { cluster, spec, transform } = props;
    const { maxUnavailable, launchTemplate, capacityBlock } = spec;
    const namePrefix = namePrefixOf(id);
    const isTypeInTemplate = capacityBlock !== undefined || (launchTemplate && launchTemplate.setsInstanceType);
    const own = launchTemplate === undefined ? this.addLaunchTemplate(props, namePrefix) : undefined;
    const template = own ? { id: own.id, version: Token.asString(own.latestVersion) } : givenTemplate(spec);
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
        updateConfig: {
          ...(typeof maxUnavailable === "string"
            ? { maxUnavailablePercentage: parseInt(maxUnavailable) }
            : { maxUnavailable }),
          // EKS reports it. Left out, the provider would plan to remove it every time.
          ...{ updateStrategy: withProvider(this, "aws", ">6.25.0", "DEFAULT") },
        },
        nodeRepairConfig: { enabled: spec.repair },
        labels: unlessEmpty(labelsOf(spec)),
        taint: unlessEmpty(
          spec.taints.map(({ key, value, effect }) => ({ key, value, effect: CLOUD_EFFECTS[effect] })),
        ),
        tags: unlessEmpty({ ...cluster.tags, ...spec.tags }),
        timeouts: spec.timeouts,
        dependsOn: dependablesOf(props.needs),
        lifecycle: {
          // A replacement has nodes before the old group is drained. Two groups cannot share a fixed name.
          createBeforeDestroy: spec.name === undefined || undefined,
          // Terraform ignores nothing when it plans a replacement, which therefore gets a generated name.
          ignoreChanges: spec.existingName === undefined ? undefined : ["node_group_name", "node_group_name_prefix"],
        },
      },
      this.keyed(transform?.nodeGroup),
    );
    // No argument holds this name, and `migrate` finds the group by it.
    if (spec.existingName !== undefined) this.json("existing-name", spec.existingName);
    // A group of a fixed size is resized by Terraform, because no autoscaler can.
    if (spec.min !== spec.max) {
      const follow = once(() => {
        this.followSize(props);
        return this;
      });
      // A token can be resolved only during synth, which may happen more than once.
      if (hasToken([cluster.facts.name, this.nodeGroup.nodeGroupNameInput])) Aspects.of(this).add({ visit: follow });
      else follow();
    }
    if (template && !hasCustomImage(spec)) this.holdPins(props, own);
    if (isToken(spec.min) || spec.min === 0) this.describeToAutoscaler({ ...spec, labels: labelsOf(spec) });
  }

  /**
   * Asks for the size that the group has while Terraform plans, brought within its limits. That leaves the size to an
   * autoscaler. Ignoring it instead would send EKS the old size with new limits, and EKS refuses one outside them.
   */
  private followSize({ cluster, spec: { existingName } }: NodeGroupProps): void {
    const { nodeGroup } = this;
    const { nodeGroupNameInput: fixed, nodeGroupNamePrefixInput: prefix, regionInput: region } = nodeGroup;
    const { ignoreChanges = [], postcondition = [] } = nodeGroup.lifecycle ?? {};
    const clusterName = cluster.facts.name;
    if (ignoreChanges === "all" || ignoreChanges.some((path) => path.startsWith("scaling_config"))) return;
    // How many look-ups there are must be known while planning.
    if (isToken(prefix) || !isKnownAtPlan(this, [clusterName, fixed])) {
      nodeGroup.lifecycle = { ...nodeGroup.lifecycle, ignoreChanges: [...ignoreChanges, DESIRED_SIZE] };
      return;
    }
    const clusterCode = this.codeOf("cluster-name", clusterName);
    const ownNames = [fixed, existingName].flatMap((one) => (one === undefined ? [] : this.codeOf("name", one)));
    const isOwn = (name: string): string =>
      [
        ...ownNames.map((one) => `${name} == ${one}`),
        ...(prefix === undefined ? [] : [`can(regex("^${prefix}[0-9a-f]{${GENERATED_SUFFIX}}$", ${name}))`]),
      ].join(" || ");

    // Each look-up fails without its object, so each asks only for what the one before has listed.
    const id = this.add(DataAwsEksClusters, "", { region }).friendlyUniqueId;
    const groups = this.add(DataAwsEksNodeGroups, "", { clusterName, region });
    groups.addOverride("count", expression(`contains(data.aws_eks_clusters.${id}.names, ${clusterCode}) ? 1 : 0`));
    const names = `[for name in flatten(data.aws_eks_node_groups.${id}[*].names) : name if ${isOwn("name")}]`;
    const running = this.add(DataAwsEksNodeGroup, "", { clusterName, region, nodeGroupName: expression("each.key") });
    running.addOverride("for_each", expression(`toset(${names})`));

    const { minSize = 0, maxSize = 0, desiredSize } = nodeGroup.scalingConfigInput ?? {};
    const sizes = `[for one in data.aws_eks_node_group.${id} : one.${DESIRED_SIZE}]`;
    const size = Token.asNumber(Fn.try([ref(`max(${sizes}...)`), desiredSize]));
    nodeGroup.addOverride("scaling_config.desired_size", Fn.max([minSize, Fn.min([maxSize, size])]));
    if (existingName === undefined) return;
    // Its size would be reset by every apply.
    const name = 'split(":", self.id)[1]';
    const errorMessage = `This group is named ${expression(name)}. Write that as its "existingName".`;
    const condition = expression(isOwn(name));
    nodeGroup.lifecycle = { ...nodeGroup.lifecycle, postcondition: [...postcondition, { condition, errorMessage }] };
  }

  /** A name as Terraform code. A token cannot stand inside code, so it goes into a local. */
  private codeOf(part: string, name: string): string {
    if (!isToken(name)) return `"${name}"`;
    this.json(part, name);
    return `local.${this.address([part])}`;
  }

  /**
   * With a new version of the template the provider sends EKS only the pins that change, and EKS takes the newest for a
   * missing one. So a pinned group is never updated to a new version: it is replaced, or the run stops.
   */
  private holdPins({ cluster, spec }: NodeGroupProps, own?: LaunchTemplate): void {
    const { nodeGroup } = this;
    const { releaseVersion, kubernetesVersion = cluster.facts.kubernetesVersion } = spec;
    const isHeldBack = kubernetesVersion !== cluster.facts.kubernetesVersion;
    if (releaseVersion === undefined && !isHeldBack) return;
    // EKS makes a group only at the cluster's version, and one with a fixed name would be deleted first.
    const canReplace = own !== undefined && !isHeldBack && spec.name === undefined;
    const { id, version } = nodeGroup.launchTemplateInput ?? {};
    const self = (attribute: string): string => Token.asString(ref(`self.${attribute}`));
    const command = [
      `aws eks update-nodegroup-version --cluster-name ${self("cluster_name")}`,
      `--nodegroup-name ${self("node_group_name")} --launch-template id=${id},version=${version}`,
      `--kubernetes-version ${self("version")} --release-version ${self("release_version")}`,
    ].join(" ");
    const message = `Terraform cannot give this group its new launch template and keep its pinned version. Remove kubernetesVersion and releaseVersion from the group, or run: ${command}`;
    holdAttribute(nodeGroup, "launch_template[0].version", Fn.tostring(version), message);
    if (!canReplace) return;
    const { replaceTriggeredBy = [] } = nodeGroup.lifecycle ?? {};
    const trigger = `${own.terraformResourceType}.${own.friendlyUniqueId}.latest_version`;
    nodeGroup.lifecycle = { ...nodeGroup.lifecycle, replaceTriggeredBy: [...replaceTriggeredBy, trigger] };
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

function givenTemplate({ launchTemplate: given }: NodeGroupSpec): EksNodeGroupConfig["launchTemplate"] {
  if (!given) return undefined;
  return { id: given.id, version: isToken(given.version) ? Token.asString(given.version) : `${given.version}` };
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
