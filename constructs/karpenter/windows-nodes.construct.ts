import { EksAccessEntry, type EksAccessEntryConfig } from "@cdktf/provider-aws/lib/eks-access-entry";
import type { IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import type { Construct } from "constructs";
import { WINDOWS_NODE_POLICIES, type IEksCluster } from "../aws/eks/facts";
import { EC2_TRUST } from "../aws/iam/policy";
import { ServiceRole } from "../aws/iam/service-role.construct";
import { unlessEmpty } from "../core";
import { Component } from "../terraform/component.construct";
import type { Transforms } from "../terraform/transform";
import { WINDOWS_ROLE } from "./node-pools/rules/subject";
import type { KarpenterSpec } from "./schema";

export interface WindowsNodesParts {
  windowsNodeRole: IamRoleConfig;
  windowsAccessEntry: EksAccessEntryConfig;
}

interface WindowsNodesProps {
  readonly cluster: IEksCluster;
  readonly spec: KarpenterSpec;
  readonly transform: Transforms<WindowsNodesParts>;
}

/** The role of Karpenter's Windows nodes, with the access entry that lets their kube-proxy work. */
export class WindowsNodes extends Component {
  readonly roleName: string;

  constructor(scope: Construct, id: string, { cluster, spec, transform }: WindowsNodesProps) {
    super(scope, id);
    const { facts, partition } = cluster;
    const { permissionsBoundary = cluster.permissionsBoundary } = spec;
    const tags = { ...cluster.tags, ...spec.tags };
    const { role } = new ServiceRole(this, WINDOWS_ROLE, {
      cluster: { facts, partition, tags, permissionsBoundary },
      trust: EC2_TRUST,
      awsPolicies: WINDOWS_NODE_POLICIES,
      policyArns: spec.nodePolicies,
      transform: transform.windowsNodeRole,
    });
    this.roleName = role.name;
    const entry = { clusterName: cluster.name, principalArn: role.arn, type: "EC2_WINDOWS", tags: unlessEmpty(tags) };
    this.add(EksAccessEntry, "", { ...entry, dependsOn: cluster.accessEntriesEnabled() }, transform.windowsAccessEntry);
  }
}
