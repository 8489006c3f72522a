import {
  EksPodIdentityAssociation,
  type EksPodIdentityAssociationConfig,
} from "@cdktf/provider-aws/lib/eks-pod-identity-association";
import { IamRole, type IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import { IamRolePolicy, type IamRolePolicyConfig } from "@cdktf/provider-aws/lib/iam-role-policy";
import {
  IamRolePolicyAttachment,
  type IamRolePolicyAttachmentConfig,
} from "@cdktf/provider-aws/lib/iam-role-policy-attachment";
import { Aspects, TerraformResource, TerraformStack, type TerraformMetaArguments } from "cdktf";
import type { Construct } from "constructs";
import { unlessEmpty } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import type { Identity, PolicyStatement } from "../fields";
import { irsaTrust, podIdentityTrust, policyDocument, type ServiceAccountRef } from "../iam/policy";
import type { Naming } from "../names";
import type { IEksCluster } from "./facts";

/** An association holds after 5 to 10 seconds (aws/eks-pod-identity-agent#52), and no API tells when. */
const DURATION = "15s";
const PROVIDER = { source: "hashicorp/time", version: "~> 0.13" };

export interface AssociationWaitConfig extends TerraformMetaArguments {
  /** How long to wait, such as `30s`. @default "15s" */
  readonly createDuration?: string;
  /** When one of these changes, the next apply waits again. */
  readonly triggers: Readonly<Record<string, string>>;
}

const requiring = new WeakSet<TerraformStack>();

/**
 * A `time_sleep` between a Pod Identity association and its pods. EKS injects credentials only when a pod is made, so
 * one that comes before the association holds never gets any.
 */
export class AssociationWait extends TerraformResource {
  static readonly tfResourceType = "time_sleep";
  createDuration: string;
  triggers: Readonly<Record<string, string>>;

  constructor(scope: Construct, id: string, { createDuration = DURATION, triggers, ...meta }: AssociationWaitConfig) {
    super(scope, id, { ...meta, terraformResourceType: new.target.tfResourceType });
    this.createDuration = createDuration;
    this.triggers = triggers;
    requireTimeProvider(TerraformStack.of(this));
  }

  protected override synthesizeAttributes(): Record<string, unknown> {
    return { create_duration: this.createDuration, triggers: this.triggers };
  }
}

/** The provider has no settings, so it needs no binding. A stack that has one of its own keeps that version. */
function requireTimeProvider(stack: TerraformStack): void {
  if (requiring.has(stack)) return;
  requiring.add(stack);
  Aspects.of(stack).add({
    visit: (node) => {
      if (node !== stack || stack.allProviders().some(({ terraformResourceType: type }) => type === "time")) return;
      stack.addOverride("terraform.required_providers.time", PROVIDER);
    },
  });
}

export interface PodRoleConfigs {
  role: IamRoleConfig;
  policy: IamRolePolicyConfig;
  attachment: IamRolePolicyAttachmentConfig;
  association: EksPodIdentityAssociationConfig;
  associationWait: AssociationWaitConfig;
}

interface PodRoleProps extends ComponentProps<PodRoleConfigs> {
  readonly cluster: IEksCluster;
  readonly identity: Identity;
  readonly serviceAccount: ServiceAccountRef;
  /** A role that exists. It is only associated, never changed. */
  readonly roleArn?: string;
  /** A role that Pod Identity assumes with this one, and gives to the pods. */
  readonly targetRoleArn?: string;
  readonly naming: Naming;
  readonly permissionsBoundary?: string;
  readonly statements: readonly PolicyStatement[];
  readonly policyArns?: Readonly<Record<string, string>>;
}

/** A role that one service account of one cluster can use. */
export class PodRole extends Component {
  readonly arn: string;
  readonly role?: IamRole;
  readonly association?: EksPodIdentityAssociation;

  constructor(scope: Construct, id: string, props: PodRoleProps) {
    super(scope, id, props);
    const { cluster, identity, serviceAccount, roleArn, transform = {} } = props;
    if (roleArn === undefined) {
      this.role = this.newRole(props);
      this.arn = this.role.arn;
    } else {
      this.arn = roleArn;
    }
    if (identity === "irsa") return;

    const config = {
      clusterName: cluster.name,
      namespace: serviceAccount.namespace,
      serviceAccount: serviceAccount.name,
      roleArn: this.arn,
      targetRoleArn: props.targetRoleArn,
      tags: unlessEmpty({ ...cluster.tags }),
      dependsOn: cluster.podIdentityAgent(),
    };
    this.association = this.add(EksPodIdentityAssociation, "", config, transform.association);
    const triggers = { association: this.association.associationId, role: this.association.roleArn };
    this.add(AssociationWait, "", { triggers }, transform.associationWait);
  }

  private newRole(props: PodRoleProps): IamRole {
    const { cluster, identity, serviceAccount, naming, statements, policyArns = {}, transform = {} } = props;
    const trust =
      identity === "irsa"
        ? irsaTrust(cluster.oidcProvider(), serviceAccount)
        : podIdentityTrust(cluster.arn, serviceAccount);
    const config = {
      ...naming,
      permissionsBoundary: props.permissionsBoundary ?? cluster.permissionsBoundary,
      description: `For the service account ${serviceAccount.namespace}/${serviceAccount.name} of the cluster ${cluster.facts.name}`,
      assumeRolePolicy: this.json("trust", policyDocument([trust])),
      tags: unlessEmpty({ ...cluster.tags }),
    };
    const role = this.add(IamRole, "", config, transform.role);
    if (statements.length > 0) {
      const policy = this.json("policy", policyDocument(statements));
      this.add(IamRolePolicy, "", { name: "permissions", role: role.name, policy }, transform.policy);
    }
    for (const [key, policyArn] of Object.entries(policyArns)) {
      this.add(IamRolePolicyAttachment, key, { role: role.name, policyArn }, transform.attachment);
    }
    return role;
  }
}
