import { DataAwsIamSessionContext } from "@cdktf/provider-aws/lib/data-aws-iam-session-context";
import { EksAccessEntry, type EksAccessEntryConfig } from "@cdktf/provider-aws/lib/eks-access-entry";
import {
  EksAccessPolicyAssociation,
  type EksAccessPolicyAssociationConfig,
} from "@cdktf/provider-aws/lib/eks-access-policy-association";
import {
  Fn,
  TerraformIterator,
  TerraformStack,
  Token,
  type ITerraformDependable,
  type TerraformMetaArguments,
} from "cdktf";
import type { Construct } from "constructs";
import { hasToken, isToken, unlessEmpty } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { guardKeptSettings } from "../../terraform/element.construct";
import { resolved } from "../../terraform/text.construct";
import { accessPolicyArn, type AccessEntrySpec, type AccessSpec } from "./access";
import type { IEksCluster } from "./facts";
import { keptByAccessEntry } from "./hazards";

export interface AccessParts {
  accessEntry: EksAccessEntryConfig;
  accessPolicy: EksAccessPolicyAssociationConfig;
}

interface ClusterAccessProps extends AccessSpec, ComponentProps<AccessParts> {
  readonly cluster: Pick<IEksCluster, "name" | "partition" | "tags">;
  /** The ARN of the session that runs Terraform, when it is to be an administrator. */
  readonly callerArn?: string;
}

type Entry = Omit<AccessEntrySpec, "policyArns"> & Partial<AccessEntrySpec>;

/** A cluster's access entries. EKS takes one entry a principal, and makes those of node groups and Fargate itself. */
export class ClusterAccess extends Component {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: ClusterAccessProps,
  ) {
    super(scope, id, props);
    // Each kind waits for the one before it, so a principal that moves between them loses its old entry first.
    const caller = props.callerArn === undefined ? [] : [this.addCaller(props.callerArn)];
    const deployers = this.addDeployers(caller);
    for (const [name, entry] of Object.entries(props.access)) {
      guardKeptSettings(this.addEntry(["entry", name], entry, [...caller, ...deployers]), keptByAccessEntry);
    }
  }

  private addCaller(arn: string): EksAccessEntry {
    const { issuerArn } = this.add(DataAwsIamSessionContext, "caller", { arn });
    const others = Object.values(this.props.access)
      .map(({ principalArn }) => principalArn)
      .filter((principal) => this.isKnownAtPlan(principal));
    const unlisted = Fn.setsubtract([issuerArn], Fn.concat([this.props.deployers, others]));
    // What is left is the caller's own ARN, which is no secret even when a variable that was subtracted is.
    const plain = hasToken(others) ? Fn.nonsensitive(Fn.sensitive(unlisted)) : unlisted;
    return this.addAdministrators("caller", Token.asList(plain), []);
  }

  private addDeployers(after: ITerraformDependable[]): EksAccessEntry[] {
    const { deployers } = this.props;
    if (hasToken(deployers)) return [this.addAdministrators("deployers", deployers, after)];
    return [...new Set(deployers)].map((principalArn) => {
      const [, account = "", name = ""] = /::(\d+):.*\/(.+)$/.exec(principalArn) ?? [];
      return this.addEntry(["deployer", account, name], { principalArn, policy: "cluster-admin", groups: [] }, after);
    });
  }

  /** One resource for a list of principals that only Terraform knows. */
  private addAdministrators(part: string, arns: string[], after: ITerraformDependable[]): EksAccessEntry {
    const forEach = TerraformIterator.fromList(arns);
    const principalArn = Token.asString(forEach.value);
    return this.addEntry([part], { principalArn, policy: "cluster-admin", groups: [] }, after, { forEach });
  }

  private addEntry(
    part: string[],
    { principalArn, policy, policyArns = [], type, namespaces, groups, username }: Entry,
    after: ITerraformDependable[],
    meta: TerraformMetaArguments = {},
  ): EksAccessEntry {
    const { cluster, transform } = this.props;
    const principal = { ...meta, clusterName: cluster.name, principalArn };
    const entry = this.add(
      EksAccessEntry,
      part,
      {
        ...principal,
        type,
        // Left out, the provider would keep the groups that were there before. EKS sets those of nodes itself.
        kubernetesGroups: type === undefined ? groups : undefined,
        userName: username,
        tags: unlessEmpty(cluster.tags),
        dependsOn: after,
      },
      transform?.accessEntry,
    );
    const policies = new Map(policyArns.map((arn) => [arn, [...part, arn.replace(/.*\//, "")]]));
    if (policy) policies.set(accessPolicyArn(cluster.partition, policy), part);
    const accessScope = { type: namespaces ? "namespace" : "cluster", namespaces };
    for (const [policyArn, name] of policies) {
      const config = { ...principal, policyArn, accessScope, dependsOn: [entry] };
      this.add(EksAccessPolicyAssociation, name, config, transform?.accessPolicy);
    }
    return entry;
  }

  /** A role that this apply makes has no ARN at plan time, and cannot be the caller either. */
  private isKnownAtPlan(arn: string): boolean {
    if (!isToken(arn)) return true;
    return /^\$\{var\.[\w-]+\}$/.test(String(resolved(TerraformStack.of(this), arn)));
  }
}
