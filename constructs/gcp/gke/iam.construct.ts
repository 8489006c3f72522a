import { DataGoogleProject } from "@cdktf/provider-google/lib/data-google-project";
import {
  KmsCryptoKeyIamMember,
  type KmsCryptoKeyIamMemberConfig,
} from "@cdktf/provider-google/lib/kms-crypto-key-iam-member";
import { ProjectIamMember, type ProjectIamMemberConfig } from "@cdktf/provider-google/lib/project-iam-member";
import { ServiceAccount, type ServiceAccountConfig } from "@cdktf/provider-google/lib/service-account";
import type { Construct } from "constructs";
import type { NamedClusterSpec } from "./schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { derivedName } from "./names.construct";

export interface IamConfigs {
  serviceAccount: ServiceAccountConfig;
  role: ProjectIamMemberConfig;
  keyGrant: KmsCryptoKeyIamMemberConfig;
}

const ACCOUNT_ID_LIMIT = 30;
const NODE_ROLE = "roles/container.defaultNodeServiceAccount";
const PULL_ROLE = "roles/artifactregistry.reader";

/** The Google service agent that uses each key. */
const KEY_USERS = { secretsKey: "container-engine-robot", diskKey: "compute-system" } as const;

/** The nodes' service account, and the grants on a cluster's keys. */
export class GkeIam extends Component {
  /** The address of the nodes' service account. */
  readonly email: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly cluster: NamedClusterSpec,
    private readonly props: ComponentProps<IamConfigs>,
  ) {
    super(scope, id, props);
    this.email = cluster.nodeServiceAccount.email ?? this.addServiceAccount();
    this.addKeyGrants();
  }

  private addServiceAccount(): string {
    const { name, project, nodeServiceAccount } = this.cluster;
    const { transform } = this.props;
    const account = this.add(
      ServiceAccount,
      "nodes",
      {
        project,
        accountId: derivedName(name, "nodes", ACCOUNT_ID_LIMIT),
        displayName: `Nodes of the GKE cluster ${name}`,
      },
      transform?.serviceAccount,
    );
    for (const role of new Set([
      NODE_ROLE,
      ...(nodeServiceAccount.pullImages ? [PULL_ROLE] : []),
      ...nodeServiceAccount.roles,
    ])) {
      const part = ["nodes", role.replace(/^roles\//, "")];
      this.add(ProjectIamMember, part, { project, role, member: account.member }, transform?.role);
    }
    return account.email;
  }

  private addKeyGrants(): void {
    const { name, project, location, encryption } = this.cluster;
    let projectNumber: string | undefined;
    for (const use of ["secretsKey", "diskKey"] as const) {
      const cryptoKeyId = encryption[use];
      if (cryptoKeyId === undefined) continue;
      projectNumber ??= this.add(DataGoogleProject, "", { projectId: project }).number;
      this.add(
        KmsCryptoKeyIamMember,
        use,
        {
          cryptoKeyId,
          role: "roles/cloudkms.cryptoKeyEncrypterDecrypter",
          member: `serviceAccount:service-${projectNumber}@${KEY_USERS[use]}.iam.gserviceaccount.com`,
          // A project's clusters share the agent. The condition makes this a binding of its own, so that destroying one
          // cluster does not take the key from another.
          condition: { title: `GKE cluster ${location}/${name}`, expression: "true" },
        },
        this.props.transform?.keyGrant,
      );
    }
  }
}
