import { EksAccessEntry, type EksAccessEntryConfig } from "@cdktf/provider-aws/lib/eks-access-entry";
import type { IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import type { Construct } from "constructs";
import { unlessEmpty } from "../../../core";
import { Component, type ComponentProps } from "../../../terraform/component.construct";
import { ServiceRole } from "../../iam/service-role.construct";
import type { IEksCluster } from "../facts";

export interface HybridNodeParts {
  hybridNodeRole: IamRoleConfig;
  hybridAccessEntry: EksAccessEntryConfig;
}

interface HybridNodesProps extends ComponentProps<HybridNodeParts> {
  readonly cluster: Omit<IEksCluster, "dependables">;
  readonly roleArn?: string;
}

/** What lets machines outside AWS join: their role, and its access entry. */
export class HybridNodes extends Component {
  readonly roleArn: string;

  constructor(scope: Construct, id: string, props: HybridNodesProps) {
    super(scope, id, props);
    const { cluster, transform } = props;
    this.roleArn = props.roleArn ?? this.addRole(props).role.arn;
    const entry = { clusterName: cluster.name, principalArn: this.roleArn, type: "HYBRID_LINUX" };
    this.add(EksAccessEntry, "", { ...entry, tags: unlessEmpty(cluster.tags) }, transform?.hybridAccessEntry);
  }

  /** The role that an SSM activation hands to a node, with what `nodeadm` calls to join and to leave. */
  private addRole({ cluster, transform }: HybridNodesProps): ServiceRole {
    const { partition, region, accountId } = cluster;
    const instances = `arn:${partition}:ssm:${region}:${accountId}:managed-instance/*`;
    const fromNode = { ArnLike: { "ssm:SourceInstanceARN": instances } };
    return new ServiceRole(this, "hybrid-nodes", {
      cluster,
      trust: {
        principal: { Service: "ssm.amazonaws.com" },
        actions: ["sts:AssumeRole"],
        conditions: { StringEquals: { "aws:SourceAccount": accountId } },
      },
      awsPolicies: ["AmazonSSMManagedInstanceCore", "AmazonEC2ContainerRegistryPullOnly"],
      statements: [
        {
          sid: "JoinCluster",
          actions: ["eks:DescribeCluster", "eks:ListAccessEntries", "eks-auth:AssumeRoleForPodIdentity"],
          resources: [cluster.arn],
        },
        { sid: "FindSelf", actions: ["ssm:DescribeInstanceInformation"], resources: ["*"], conditions: fromNode },
        { sid: "Deregister", actions: ["ssm:DeregisterManagedInstance"], resources: [instances], conditions: fromNode },
      ],
      transform: transform?.hybridNodeRole,
    });
  }
}
