import { DataAwsIamOpenidConnectProvider } from "@cdktf/provider-aws/lib/data-aws-iam-openid-connect-provider";
import { EksAccessEntry } from "@cdktf/provider-aws/lib/eks-access-entry";
import { EksAccessPolicyAssociation } from "@cdktf/provider-aws/lib/eks-access-policy-association";
import { IamOpenidConnectProvider } from "@cdktf/provider-aws/lib/iam-openid-connect-provider";
import { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import type { Construct } from "constructs";
import { Component } from "../../terraform/component.construct";
import { subjectsOf, type RunPhase, type Workspaces } from "../../terraform/backend";
import { accessPolicyArn } from "../eks/access";
import type { PolicyStatement } from "../fields";
import { policyDocument, type PrincipalStatement } from "../iam/policy";
import { partitionOf } from "../names";
import { RUN_ACCESS, RUN_ROLE_PATH, runRoleName, type RunRoleOwner } from "./roles";

/** What Terraform Cloud puts in a token for AWS unless it is told otherwise. */
const AUDIENCE = "aws.workload.identity";

/** Makes an account accept one host's tokens. IAM allows one provider an issuer, so another team's may be there. */
export class TerraformCloudIssuer extends Component {
  readonly arn: string;

  constructor(scope: Construct, hostname: string, { create }: { readonly create: boolean }) {
    super(scope, hostname);
    const url = `https://${hostname}`;
    this.arn = create
      ? this.add(IamOpenidConnectProvider, "", { url, clientIdList: [AUDIENCE] }).arn
      : this.add(DataAwsIamOpenidConnectProvider, "", { url }).arn;
  }
}

interface RunRoleProps {
  readonly owner: RunRoleOwner;
  readonly phase: RunPhase;
  readonly issuer: TerraformCloudIssuer;
  readonly workspaces: Workspaces;
  readonly statements: readonly PolicyStatement[];
  readonly policyArns: readonly string[];
  readonly permissionsBoundary?: string;
}

/** The role that one cluster's workspaces take in one phase of a run. */
export class RunRole extends Component {
  private readonly role: IamRole;

  constructor(
    scope: Construct,
    private readonly props: RunRoleProps,
  ) {
    super(scope, `${props.owner.key}-${props.phase}`);
    const { owner, phase, issuer, workspaces, statements, policyArns, permissionsBoundary } = props;
    const trust: PrincipalStatement = {
      principal: { Federated: issuer.arn },
      actions: ["sts:AssumeRoleWithWebIdentity"],
      conditions: {
        StringEquals: { [`${workspaces.hostname}:aud`]: AUDIENCE },
        StringLike: { [`${workspaces.hostname}:sub`]: subjectsOf(workspaces, phase) },
      },
    };
    this.role = this.add(IamRole, "", {
      name: runRoleName(owner, phase),
      path: RUN_ROLE_PATH,
      permissionsBoundary,
      assumeRolePolicy: this.json("trust", policyDocument([trust])),
    });
    const role = this.role.name;
    this.add(IamRolePolicy, "", { role, name: phase, policy: this.json("policy", policyDocument(statements)) });
    for (const policyArn of new Set(policyArns)) this.add(IamRolePolicyAttachment, policyArn, { role, policyArn });
  }

  /** Lets the role into a cluster that exists. That cluster's own stack cannot: its first plan already needs the access. */
  admitTo(clusterName: string): void {
    const { owner, phase } = this.props;
    const principal = { region: owner.region, clusterName, principalArn: this.role.arn };
    const entry = this.add(EksAccessEntry, "", principal);
    this.add(EksAccessPolicyAssociation, "", {
      ...principal,
      policyArn: accessPolicyArn(partitionOf(owner.region), RUN_ACCESS[phase]),
      accessScope: { type: "cluster" },
      dependsOn: [entry],
    });
  }
}
