import { EksAccessEntry, type EksAccessEntryConfig } from "@cdktf/provider-aws/lib/eks-access-entry";
import {
  EksAccessPolicyAssociation,
  type EksAccessPolicyAssociationConfig,
} from "@cdktf/provider-aws/lib/eks-access-policy-association";
import type { IamRole, IamRoleConfig } from "@cdktf/provider-aws/lib/iam-role";
import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { AUTO_MODE_NODE_ROLE } from "../../aws/eks/auto-mode";
import { AN_EKS_CLUSTER, type IEksCluster } from "../../aws/eks/facts";
import { ServiceRole } from "../../aws/iam/service-role.construct";
import { podSubnetTags } from "../../aws/vpc/subnets";
import { unlessEmpty } from "../../core";
import { Manifests } from "../../kubernetes/helm/release.construct";
import { InstalledComponent } from "../../kubernetes/installed.construct";
import type { ComponentProps, Dependency } from "../../terraform/component.construct";
import { defaultSelectors } from "../values";
import { autoModeInstallable } from "./nodes";
import { autoModeClassObject, autoModePoolObject, autoModePoolsSchema } from "./schema";

export interface AutoModePoolsParts {
  nodeRole: IamRoleConfig;
  accessEntry: EksAccessEntryConfig;
  accessPolicy: EksAccessPolicyAssociationConfig;
  nodeClasses: ReleaseConfig;
  nodePools: ReleaseConfig;
}

export interface AutoModePoolsProps extends z.input<typeof autoModePoolsSchema>, ComponentProps<AutoModePoolsParts> {
  /** A cluster that has Auto Mode on. */
  readonly cluster: IEksCluster;
}

/** Your own NodePools and NodeClasses on an EKS Auto Mode cluster, with a role that lets their nodes join. */
export class AutoModePools extends InstalledComponent {
  /** The role of the classes that name none. */
  readonly nodeRole?: IamRole;
  /** The release that holds the NodeClasses. */
  readonly nodeClasses: Manifests;
  /** The release that holds the NodePools. */
  readonly nodePools: Manifests;

  constructor(scope: Construct, id: string, { cluster, ...props }: AutoModePoolsProps) {
    super(scope, id, { ...props, cluster });
    this.requireObject("cluster", cluster, "facts", AN_EKS_CLUSTER);
    const { facts } = cluster;
    const { transform = {} } = props;
    const spec = this.settings(autoModePoolsSchema, props, this.problems);
    if (!this.isChecked) this.join({ platform: facts, installable: autoModeInstallable(spec, facts) });

    // EKS owns the access entry of the built-in pools' role, and deletes it with them, so these classes get another role.
    const needsRole = Object.values(spec.nodeClasses).some(({ role, instanceProfile }) => !role && !instanceProfile);
    const role = needsRole
      ? new ServiceRole(this, "auto-pools", { cluster, ...AUTO_MODE_NODE_ROLE, transform: transform.nodeRole })
      : undefined;
    this.nodeRole = role?.role;
    const access = role ? [role, this.admit(role.role, cluster, transform)] : [];

    // Only a role that Keelson made for the control plane is known to allow tags of your own.
    const defaults = { role: role?.role.name, tags: facts.capacity && cluster.tags, ...defaultSelectors(cluster) };
    const podSubnets = facts.network?.hasPodSubnets ? [{ tags: podSubnetTags(facts.name) }] : undefined;
    const release = { namespace: "kube-system", timeout: spec.timeout };
    // A class has a finalizer until its nodes are gone, so Helm's wait keeps their role and access until then.
    this.nodeClasses = new Manifests(this, "node-classes", {
      ...release,
      name: "auto-mode-node-classes",
      objects: Object.entries(spec.nodeClasses).map(([name, one]) =>
        autoModeClassObject(name, one, defaults, podSubnets),
      ),
      dependsOn: [cluster, ...access],
      transform: { release: transform.nodeClasses },
    });
    this.nodePools = new Manifests(this, "node-pools", {
      ...release,
      name: "auto-mode-node-pools",
      objects: Object.entries(spec.nodePools).map(([name, pool]) => autoModePoolObject(name, pool)),
      dependsOn: [this.nodeClasses],
      transform: { release: transform.nodePools },
    });
  }

  /** The NodePools come last and go first. */
  override get dependables(): ITerraformDependable[] {
    return this.nodePools.dependables;
  }

  private admit(role: IamRole, cluster: IEksCluster, transform: AutoModePoolsProps["transform"]): Dependency {
    const clusterName = cluster.name;
    const entry = this.add(
      EksAccessEntry,
      "",
      {
        clusterName,
        principalArn: role.arn,
        type: "EC2",
        tags: unlessEmpty(cluster.tags),
        dependsOn: cluster.accessEntriesEnabled(),
      },
      transform?.accessEntry,
    );
    const policyArn = `arn:${cluster.partition}:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy`;
    const config = { clusterName, principalArn: entry.principalArn, policyArn, accessScope: { type: "cluster" } };
    return this.add(EksAccessPolicyAssociation, "", config, transform?.accessPolicy);
  }
}
