import type { IamRole } from "@cdktf/provider-aws/lib/iam-role";
import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import type * as z from "zod";
import { roleContribution } from "../on-cluster";
import { IRSA_ANNOTATION } from "../plan";
import { workloadRoleSchema } from "./schema";
import { registerOnCluster } from "../../kubernetes/cluster-components.construct";
import { checkWorkloadRole } from "../rules";
import { derivedRoleName } from "../../aws/names";
import { fargateTakes } from "../../aws/eks/fargate";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { AN_EKS_CLUSTER, type IEksCluster } from "../../aws/eks/cluster-ref";
import { PodRole, type PodRoleConfigs } from "../../aws/eks/pod-role.construct";
import { addServiceAccount } from "./service-account.construct";
import { madeRole } from "../../aws/iam/service-role.construct";

export type WorkloadRoleProps = z.input<typeof workloadRoleSchema> & {
  /** The cluster that the workload runs on. */
  readonly cluster: IEksCluster;
} & ComponentProps<PodRoleConfigs & { serviceAccount: ReleaseConfig }>;

/** A role for your own pods, which trusts exactly one service account, and that service account. */
export class WorkloadRole extends Component {
  readonly roleArn: string;
  readonly serviceAccountName: string;
  private readonly ownRole?: IamRole;

  constructor(scope: Construct, id: string, { cluster, ...props }: WorkloadRoleProps) {
    super(scope, id, { ...props, cluster });
    this.requireObject("cluster", cluster, "facts", AN_EKS_CLUSTER);
    const { facts } = cluster;
    const derived = derivedRoleName(facts, `${id.replace(/[^\w-]+/g, "-")}-workload`);
    const spec = this.settings(
      workloadRoleSchema,
      props,
      (role) => checkWorkloadRole({ id, role, facts }),
      (role) => {
        const named = {
          ...role,
          roleName: role.roleArn === undefined ? (role.roleName ?? derived.name) : undefined,
          serviceAccount: { ...role.serviceAccount, name: role.serviceAccount.name ?? id },
        };
        return registerOnCluster(this, roleContribution(id, named, cluster), props.dependsOn);
      },
    );
    const { namespace, serviceAccount, statements, policyArns, roleName, roleArn, targetRoleArn } = spec;
    const { name = id } = serviceAccount;
    const implied = targetRoleArn === undefined ? cluster.identity : "pod-identity";
    const identity = spec.identity ?? (fargateTakes(facts, namespace) ? "irsa" : implied);

    const access = new PodRole(this, "workload", {
      cluster,
      identity,
      serviceAccount: { namespace, name },
      naming: roleName ? { name: roleName } : derived,
      roleArn,
      targetRoleArn,
      statements: targetRoleArn
        ? [...statements, { actions: ["sts:AssumeRole", "sts:TagSession"], resources: [targetRoleArn] }]
        : statements,
      policyArns,
      permissionsBoundary: spec.permissionsBoundary,
      transform: props.transform,
    });
    this.ownRole = access.role;
    this.roleArn = access.arn;
    this.serviceAccountName = name;
    if (serviceAccount.existing) return;

    const annotations = identity === "irsa" ? { [IRSA_ANNOTATION]: access.arn } : undefined;
    addServiceAccount(this, {
      name,
      namespace,
      annotations,
      dependsOn: [cluster, access],
      transform: props.transform?.serviceAccount,
    });
  }

  /** The `aws_iam_role` resource, when Keelson makes the role. */
  get role(): IamRole {
    return madeRole(this, this.ownRole);
  }
}
