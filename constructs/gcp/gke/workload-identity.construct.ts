import {
  DnsManagedZoneIamMember,
  type DnsManagedZoneIamMemberConfig,
} from "@cdktf/provider-google/lib/dns-managed-zone-iam-member";
import { ProjectIamMember, type ProjectIamMemberConfig } from "@cdktf/provider-google/lib/project-iam-member";
import {
  SecretManagerSecretIamMember,
  type SecretManagerSecretIamMemberConfig,
} from "@cdktf/provider-google/lib/secret-manager-secret-iam-member";
import { ServiceAccount, type ServiceAccountConfig } from "@cdktf/provider-google/lib/service-account";
import {
  ServiceAccountIamMember,
  type ServiceAccountIamMemberConfig,
} from "@cdktf/provider-google/lib/service-account-iam-member";
import {
  StorageBucketIamMember,
  type StorageBucketIamMemberConfig,
} from "@cdktf/provider-google/lib/storage-bucket-iam-member";
import { Fn, Op, Token } from "cdktf";
import type { Construct } from "constructs";
import { hasToken } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import type { IGkeCluster } from "./cluster-ref.construct";
import { derivedGkeName, ownCondition } from "./names.construct";
import { ACCOUNT_ID_LIMIT, namedGrants, emailOf, type GoogleGrant } from "./workload-identity";

export interface WorkloadIdentityConfigs {
  googleServiceAccount: ServiceAccountConfig;
  binding: ServiceAccountIamMemberConfig;
  projectGrant: ProjectIamMemberConfig;
  zoneGrant: DnsManagedZoneIamMemberConfig;
  secretGrant: SecretManagerSecretIamMemberConfig;
  bucketGrant: StorageBucketIamMemberConfig;
}

interface WorkloadIdentityProps extends ComponentProps<WorkloadIdentityConfigs> {
  readonly cluster: IGkeCluster;
  /** The Kubernetes service account. */
  readonly serviceAccount: { readonly namespace: string; readonly name: string };
  /** What follows the cluster's name in the new account's ID. */
  readonly suffix: string;
  /** A Google service account that exists, to use instead of a new one. */
  readonly email?: string;
  readonly grants: readonly GoogleGrant[];
}

/**
 * A Google service account with its grants, for one Kubernetes service account. A project's clusters share one identity
 * pool, so roles given straight to the Kubernetes account would be one binding for them all, which any destroy removes.
 */
export class WorkloadIdentity extends Component {
  readonly email: string;
  private readonly clusterName: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: WorkloadIdentityProps,
  ) {
    super(scope, id, props);
    const { cluster, serviceAccount, email, grants, transform } = props;
    const { project, location } = cluster;
    this.clusterName = cluster.facts.name ?? cluster.name;
    const account = email === undefined ? this.addAccount() : { email, name: `projects/-/serviceAccounts/${email}` };
    this.email = account.email;
    this.add(
      ServiceAccountIamMember,
      "binding",
      {
        serviceAccountId: account.name,
        role: "roles/iam.workloadIdentityUser",
        member: `serviceAccount:${project}.svc.id.goog[${serviceAccount.namespace}/${serviceAccount.name}]`,
        condition: email === undefined ? undefined : ownCondition(location, this.clusterName),
        // The pool exists only once the project has a cluster with Workload Identity.
        dependsOn: cluster.cluster ? [cluster.cluster] : [],
        lifecycle: this.needsPool(),
      },
      transform?.binding,
    );
    for (const { parts, grant } of namedGrants(grants)) this.addGrant(parts, grant, `serviceAccount:${account.email}`);
  }

  private addAccount(): { email: string; name: string } {
    const { cluster, serviceAccount, suffix, transform } = this.props;
    const { project } = cluster;
    const displayName = `Pods of the GKE cluster ${this.clusterName}`;
    const description = `For the Kubernetes service account ${serviceAccount.namespace}/${serviceAccount.name}.`;
    const accountId = derivedGkeName(this.clusterName, suffix, ACCOUNT_ID_LIMIT);
    const config = { project, accountId, displayName, description };
    return this.add(ServiceAccount, "", config, transform?.googleServiceAccount);
  }

  /** The address as text where synth can tell it, for a file that is written before the account exists. */
  get predictedEmail(): string {
    const { cluster, suffix, email } = this.props;
    if (email !== undefined || hasToken([this.clusterName, cluster.project])) return this.email;
    return emailOf(derivedGkeName(this.clusterName, suffix, ACCOUNT_ID_LIMIT), cluster.project);
  }

  private needsPool(): ServiceAccountIamMemberConfig["lifecycle"] {
    const { cluster, workloadPool } = this.props.cluster;
    if (cluster !== undefined || workloadPool === undefined) return undefined;
    const errorMessage =
      "This cluster does not have Workload Identity, so its pods could not use this account. Run gcloud container clusters update with --workload-pool, and give its node pools --workload-metadata GKE_METADATA.";
    return { precondition: [{ condition: Token.asString(Op.gte(Fn.lengthOf(workloadPool), 1)), errorMessage }] };
  }

  private addGrant(parts: string[], grant: GoogleGrant, member: string): void {
    const { cluster, transform } = this.props;
    const { role, on, name = "", project = cluster.project } = grant;
    switch (on) {
      case "dnsZone":
        this.add(DnsManagedZoneIamMember, parts, { project, managedZone: name, role, member }, transform?.zoneGrant);
        return;
      case "secret":
        this.add(
          SecretManagerSecretIamMember,
          parts,
          { project, secretId: name, role, member },
          transform?.secretGrant,
        );
        return;
      case "bucket":
        this.add(StorageBucketIamMember, parts, { bucket: name, role, member }, transform?.bucketGrant);
        return;
      default: {
        // A secret's full name holds the project's number, which this way needs no look-up.
        const expression = `resource.name.extract("/secrets/{name}").startsWith("${name}")`;
        const condition = on === "secretPrefix" ? { title: `Secrets named ${name}*`, expression } : undefined;
        this.add(ProjectIamMember, parts, { project, role, member, condition }, transform?.projectGrant);
      }
    }
  }
}
