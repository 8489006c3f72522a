import { IamRole, type IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy } from "@cdktf/provider-aws/lib/iam-role-policy";
import { IamRolePolicyAttachment } from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import type { Construct } from "constructs";
import { isToken, refusal, unlessEmpty } from "../../core";
import type { PolicyStatement } from "../fields";
import { derivedRoleName } from "../names";
import { policyDocument, type PrincipalStatement } from "./policy";
import { Component, type Dependency } from "../../terraform/component.construct";
import type { Transform } from "../../terraform/transform";
import type { IEksCluster } from "../eks/facts";

interface ServiceRoleProps {
  readonly cluster: Pick<IEksCluster, "facts" | "partition" | "tags" | "permissionsBoundary">;
  /** Defaults to one derived from the cluster and the ID. */
  readonly name?: string;
  readonly trust: PrincipalStatement | readonly PrincipalStatement[];
  /** The names of AWS's managed policies. */
  readonly awsPolicies: readonly string[];
  /** The ARNs of other policies, by name. */
  readonly policyArns?: Readonly<Record<string, string>>;
  readonly statements?: readonly PolicyStatement[];
  readonly transform?: Transform<IamRoleConfig>;
  readonly dependsOn?: readonly Dependency[];
}

/** A role that an AWS service takes for a cluster. Its ID is its purpose, and ends its name. */
export class ServiceRole extends Component {
  readonly role: IamRole;

  constructor(scope: Construct, id: string, props: ServiceRoleProps) {
    super(scope, id, props);
    const { cluster, trust, awsPolicies, policyArns = {}, statements = [] } = props;
    this.role = this.add(
      IamRole,
      "",
      {
        ...(props.name === undefined ? derivedRoleName(cluster.facts, id) : { name: props.name }),
        permissionsBoundary: cluster.permissionsBoundary,
        assumeRolePolicy: this.json("trust", policyDocument([trust].flat())),
        forceDetachPolicies: true,
        tags: unlessEmpty(cluster.tags),
      },
      props.transform,
    );
    const role = this.role.name;
    const own = awsPolicies.map((name) => `arn:${cluster.partition}:iam::aws:policy/${name}`);
    // One attachment a policy, named after it. Of two, removing either would detach the policy.
    const attachments = new Map<string, string[]>();
    for (const [key, arn] of Object.entries(policyArns))
      attachments.set(arn, ["extra", isToken(arn) ? key : nameOf(arn)]);
    for (const arn of own) attachments.set(arn, [nameOf(arn).replaceAll("_", "-")]);
    for (const [policyArn, part] of attachments) this.add(IamRolePolicyAttachment, part, { role, policyArn });
    if (statements.length > 0) {
      this.add(IamRolePolicy, "", { role, name: id, policy: this.json("policy", policyDocument(statements)) });
    }
  }
}

/** The `role` of a construct that may have been given an existing one instead. */
export function madeRole(owner: Construct, role: IamRole | undefined): IamRole {
  if (role !== undefined) return role;
  throw refusal(
    "keelson/existing-role",
    `${owner.node.path} uses a role that exists, and makes none.`,
    'Read "roleArn".',
  );
}

/** A policy's name, after its account when it is not one of AWS's. */
function nameOf(policyArn: string): string {
  const account = /::(\d{12}):/.exec(policyArn)?.[1];
  return [account, policyArn.split("/").at(-1)].filter(Boolean).join("-");
}
