import { unlessEmpty } from "../core/maps";
import type { Identity, PolicyStatement } from "../aws/fields";
import { derivedRoleName, type Naming } from "../aws/names";
import type { KarpenterSpec } from "./schema";
import { controllerRoleNaming, extraStatements, nodeRoleNaming } from "./permissions";
import { KARPENTER_MODULE } from "./versions";
import type { Mirrors } from "../kubernetes/mirrors";
import type { IEksCluster } from "../aws/eks/cluster-ref";
import { moduleStatement, type KarpenterModuleConfig } from "./module.construct";

const REGISTRY_ADDRESS =
  /^(?!(github\.com|bitbucket\.org)\/)([\w.-]+\.[\w-]+(:\d+)?\/)?[\w-]+\/[\w-]+\/[a-z0-9]+(\/\/.*)?$/;

interface Wiring {
  readonly cluster: IEksCluster;
  readonly identity: Identity;
  /** The controller role's whole trust policy, as JSON. */
  readonly trust: string;
  readonly queueStatements: readonly PolicyStatement[];
  readonly tags: Readonly<Record<string, string>>;
  readonly mirrors: Mirrors;
}

export function moduleConfig(karpenter: KarpenterSpec, wiring: Wiring): KarpenterModuleConfig {
  const { cluster, identity, trust, queueStatements, tags, mirrors } = wiring;
  const { nodeRoleArn, permissionsBoundary = cluster.permissionsBoundary } = karpenter;
  const source = mirrors.karpenterModule ?? KARPENTER_MODULE.source;
  const controllerRole = controllerRoleNaming(karpenter, cluster.facts);
  const nodeRole = nodeRoleNaming(karpenter, cluster.facts);
  // EKS makes the entry for a node group's role, and a role can have only one.
  const hasEntry = Object.values(cluster.facts.capacity?.nodeGroups ?? {}).some(
    ({ roleArn }) => roleArn && roleArn === nodeRoleArn,
  );
  const createAccessEntry = karpenter.createAccessEntry ?? !hasEntry;

  return {
    source,
    version: REGISTRY_ADDRESS.test(source) ? karpenter.moduleVersion : undefined,
    dependsOn: createAccessEntry || identity === "pod-identity" ? cluster.accessEntriesEnabled() : [],
    inputs: {
      cluster_name: cluster.name,
      namespace: karpenter.namespace,
      service_account: karpenter.serviceAccountName,
      create_pod_identity_association: identity === "pod-identity",
      // InterruptionQueue owns the queue. Turning the module's off also drops its statement, which is passed back below.
      enable_spot_termination: false,

      iam_role_name: stem(controllerRole),
      iam_role_use_name_prefix: controllerRole.name === undefined,
      iam_role_override_assume_policy_documents: [trust],
      iam_role_permissions_boundary_arn: permissionsBoundary,
      // A managed policy is too small for a cluster name of 20 characters.
      enable_inline_policy: true,
      iam_policy_name: "KarpenterController",
      iam_policy_use_name_prefix: false,
      iam_policy_statements: [...queueStatements, ...extraStatements(karpenter, cluster.facts, cluster)].map(
        moduleStatement,
      ),

      create_access_entry: createAccessEntry,
      create_instance_profile: cluster.facts.isolated || undefined,
      ...(nodeRoleArn
        ? {
            create_node_iam_role: false,
            node_iam_role_arn: nodeRoleArn,
            // The module names the instance profile as it would the role.
            ...(cluster.facts.isolated && nodeNames(derivedRoleName(cluster.facts, "karpenter-node"))),
          }
        : {
            ...nodeNames(nodeRole),
            // The module's policy for IPv6 is one that the account must have already. Karpenter adds its own.
            node_iam_role_attach_cni_policy: cluster.facts.addresses?.ipFamily === "ipv6" ? false : undefined,
            node_iam_role_permissions_boundary: permissionsBoundary,
            node_iam_role_additional_policies: unlessEmpty(karpenter.nodePolicies),
          }),
      tags: unlessEmpty(tags),
    },
  };
}

function nodeNames(naming: Naming): Partial<KarpenterModuleConfig["inputs"]> {
  return { node_iam_role_name: stem(naming), node_iam_role_use_name_prefix: naming.name === undefined };
}

/** The module adds the dash to a prefix itself. */
function stem({ name, namePrefix }: Naming): string | undefined {
  return name ?? namePrefix.replace(/-$/, "");
}
