import { EksAddon, type EksAddonConfig } from "@cdktf/provider-aws/lib/eks-addon";
import { EksFargateProfile, type EksFargateProfileConfig } from "@cdktf/provider-aws/lib/eks-fargate-profile";
import type { EksNodeGroup } from "@cdktf/provider-aws/lib/eks-node-group";
import type { IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { mapValues, mergeValues, unlessEmpty, type AnyMap } from "../../core/maps";
import { POD_IDENTITY_AGENT, type FargateProfileSpec, type NewClusterSpec } from "./schema";
import { coreDnsPlacement } from "./core-dns";
import { capacityOf } from "./facts";
import type { NodeGroupSpec } from "./node-groups/schema";
import { Component, dependablesOf, type ComponentProps, type Dependency } from "../../terraform/component.construct";
import type { IEksCluster } from "./cluster-ref";
import { NodeGroup, type NodeGroupParts } from "./node-groups/node-group.construct";
import { ServiceRole } from "../iam/service-role.construct";

export interface ComputeParts extends NodeGroupParts {
  nodeRole: IamRoleConfig;
  fargateRole: IamRoleConfig;
  fargateProfile: EksFargateProfileConfig;
  addon: EksAddonConfig;
}

interface ComputeProps extends ComponentProps<ComputeParts> {
  readonly cluster: Omit<IEksCluster, "dependables">;
  readonly version: string;
  readonly spec: NewClusterSpec;
  /** The private subnets in some zones, or in all. */
  readonly subnetsIn: (zones?: readonly string[]) => string[];
  /** The way out to the internet, which nodes need from their first second to their last. */
  readonly egress: readonly Dependency[];
}

/** DaemonSets, which are active with no node. Without the first, no node ever becomes ready. */
const BEFORE_NODES = ["vpc-cni", "kube-proxy", POD_IDENTITY_AGENT];

/** Holds constructs that users name, so that no name of theirs can meet one of ours. */
class Section extends Component {}

/** What runs pods, in the order that works: the DaemonSet add-ons, nodes and Fargate, CoreDNS, and other add-ons. */
export class Compute extends Component {
  readonly addons: Record<string, EksAddon> = {};
  readonly nodeGroups: Record<string, EksNodeGroup>;
  readonly fargateProfiles: Record<string, EksFargateProfile>;
  nodeRole?: ServiceRole;
  private fargateRole?: ServiceRole;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ComputeProps,
  ) {
    super(scope, id, props);
    const { spec, egress } = props;
    const ground = [...BEFORE_NODES.map((name) => this.addAddon(name, [])), ...egress];
    const groups = new Section(this, "group");
    this.nodeGroups = mapValues(spec.nodeGroups, (group, name) => this.addNodeGroup(groups, name, group, ground));
    this.fargateProfiles = mapValues(spec.fargateProfiles, (profile, name) => this.addProfile(name, profile, ground));

    const capacity = [...Object.values(this.nodeGroups), ...Object.values(this.fargateProfiles)];
    // With nowhere to run, CoreDNS would stay degraded until the apply timed out.
    const placement = coreDnsPlacement(capacityOf(spec));
    const dns = placement ? [this.addAddon("coredns", capacity, placement)] : [];
    for (const name of Object.keys(spec.eksAddons)) {
      if (name !== "coredns" && !BEFORE_NODES.includes(name)) this.addAddon(name, [...capacity, ...dns]);
    }
  }

  private addAddon(name: string, after: ITerraformDependable[], defaults: AnyMap = {}): EksAddon {
    const { cluster, spec, transform } = this.props;
    const { version, configuration, roleArn } = spec.eksAddons[name] ?? {};
    const values = unlessEmpty(mergeValues(defaults, configuration));
    const addon = this.add(
      EksAddon,
      name,
      {
        clusterName: cluster.name,
        addonName: name,
        addonVersion: version,
        configurationValues: values && this.json([name, "configuration"], values),
        serviceAccountRoleArn: roleArn,
        resolveConflictsOnCreate: "OVERWRITE",
        resolveConflictsOnUpdate: "OVERWRITE",
        // Networking and DNS go with the cluster, and never from under running pods.
        preserve: name === "coredns" || BEFORE_NODES.includes(name) || undefined,
        tags: unlessEmpty(cluster.tags),
        dependsOn: after,
      },
      transform?.addon,
    );
    return (this.addons[name] = addon);
  }

  private addNodeGroup(section: Section, name: string, spec: NodeGroupSpec, ground: Dependency[]): EksNodeGroup {
    const { cluster, version, subnetsIn, transform } = this.props;
    const role = spec.roleArn ?? this.sharedNodeRole();
    return new NodeGroup(section, name, {
      cluster,
      version,
      spec,
      roleArn: typeof role === "string" ? role : role.role.arn,
      subnetIds: spec.subnetIds ?? subnetsIn(spec.zones),
      transform,
      ground: typeof role === "string" ? ground : [...ground, role],
      dependsOn: this.prerequisites,
    }).nodeGroup;
  }

  private sharedNodeRole(): ServiceRole {
    const { cluster, spec, transform } = this.props;
    return (this.nodeRole ??= new ServiceRole(this, "nodes", {
      cluster,
      trust: { principal: { Service: "ec2.amazonaws.com" }, actions: ["sts:AssumeRole"] },
      // The CNI runs on the host's network, so it reaches this role where pods cannot.
      awsPolicies: ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"],
      policyArns: spec.nodePolicies,
      transform: transform?.nodeRole,
      dependsOn: this.prerequisites,
    }));
  }

  private addProfile(name: string, profile: FargateProfileSpec, ground: Dependency[]): EksFargateProfile {
    const { cluster, subnetsIn, transform } = this.props;
    const { partition, region, accountId, facts } = cluster;
    this.fargateRole ??= new ServiceRole(this, "fargate", {
      cluster,
      trust: {
        principal: { Service: "eks-fargate-pods.amazonaws.com" },
        actions: ["sts:AssumeRole"],
        conditions: {
          ArnLike: { "aws:SourceArn": `arn:${partition}:eks:${region}:${accountId}:fargateprofile/${facts.name}/*` },
        },
      },
      awsPolicies: ["AmazonEKSFargatePodExecutionRolePolicy"],
      transform: transform?.fargateRole,
      dependsOn: this.prerequisites,
    });
    return this.add(
      EksFargateProfile,
      name,
      {
        clusterName: cluster.name,
        fargateProfileName: name,
        podExecutionRoleArn: this.fargateRole.role.arn,
        subnetIds: profile.subnetIds ?? subnetsIn(),
        selector: profile.selectors,
        tags: unlessEmpty(cluster.tags),
        dependsOn: dependablesOf([...ground, this.fargateRole]),
      },
      transform?.fargateProfile,
    );
  }
}
