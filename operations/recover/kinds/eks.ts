import { isNamed, isTagged, kind, mapFew, textAt, type Found, type Kind, type Search, type Tags } from "./kind";

interface EksObject {
  readonly status?: string;
  readonly createdAt: string;
  readonly tags?: Tags;
}

const CLUSTER = "aws_eks_cluster";

export const EKS_KINDS: Record<string, Kind> = {
  [CLUSTER]: kind({
    keys: ["name"],
    isUnique: true,
    isSlow: true,
    async find({ name }, search) {
      type Answer = { cluster: EksObject & { roleArn: string } };
      const { cluster } = await search.aws<Answer>("eks describe-cluster", { name });
      return cluster ? [found(name, cluster, isOurRole(search, cluster.roleArn))] : [];
    },
  }),

  aws_eks_addon: kind({
    keys: ["cluster_name", "addon_name"],
    isUnique: true,
    isSlow: true,
    async find({ cluster_name: clusterName, addon_name: addonName }, search) {
      const { addon } = await search.aws<{ addon: EksObject }>("eks describe-addon", { clusterName, addonName });
      return addon ? [found(`${clusterName}:${addonName}`, addon, search.holds(CLUSTER, clusterName))] : [];
    },
  }),

  aws_eks_node_group: kind({
    keys: ["cluster_name", "launch_template.0.id"],
    isUnique: false,
    isSlow: true,
    async find({ cluster_name: clusterName, "launch_template.0.id": template }, search, planned) {
      const { nodegroups = [] } = await search.aws<{ nodegroups: string[] }>("eks list-nodegroups", { clusterName });
      const named = nodegroups.filter((name) => isNamed(name, planned, "node_group_name"));
      return mapFew(named, async (nodegroupName) => {
        const input = { clusterName, nodegroupName };
        const { nodegroup } = await search.aws<{ nodegroup: EksObject }>("eks describe-nodegroup", input);
        if (!nodegroup || textAt(nodegroup, "launchTemplate.id") !== template) return [];
        return [found(`${clusterName}:${nodegroupName}`, nodegroup, search.holds("aws_launch_template", template))];
      });
    },
  }),

  aws_eks_fargate_profile: kind({
    keys: ["cluster_name", "fargate_profile_name"],
    isUnique: true,
    isSlow: true,
    async find({ cluster_name: clusterName, fargate_profile_name: fargateProfileName }, search) {
      type Answer = { fargateProfile: EksObject & { podExecutionRoleArn: string } };
      const input = { clusterName, fargateProfileName };
      const { fargateProfile: profile } = await search.aws<Answer>("eks describe-fargate-profile", input);
      if (!profile) return [];
      return [found(`${clusterName}:${fargateProfileName}`, profile, isOurRole(search, profile.podExecutionRoleArn))];
    },
  }),

  aws_eks_access_entry: kind({
    keys: ["cluster_name", "principal_arn"],
    isUnique: true,
    async find({ cluster_name: clusterName, principal_arn: principalArn }, search, planned) {
      const input = { clusterName, principalArn };
      const { accessEntry } = await search.aws<{ accessEntry: EksObject }>("eks describe-access-entry", input);
      if (!accessEntry || !isTagged(accessEntry.tags, planned.tags)) return [];
      const isOnOurs = search.holds(CLUSTER, clusterName) || isOurRole(search, principalArn);
      return [found(`${clusterName}:${principalArn}`, accessEntry, isOnOurs)];
    },
  }),

  aws_eks_access_policy_association: kind({
    keys: ["cluster_name", "principal_arn", "policy_arn"],
    isUnique: false,
    async find({ cluster_name: clusterName, principal_arn: principalArn, policy_arn }, search) {
      type Answer = { associatedAccessPolicies: { policyArn: string }[] };
      const answer = await search.aws<Answer>("eks list-associated-access-policies", { clusterName, principalArn });
      const isOnOurs = search.holds("aws_eks_access_entry", `${clusterName}:${principalArn}`);
      return (answer.associatedAccessPolicies ?? [])
        .filter(({ policyArn }) => policyArn === policy_arn)
        .map(() => ({ id: [clusterName, principalArn, policy_arn].join("#"), isOnOurs }));
    },
  }),

  aws_eks_pod_identity_association: kind({
    keys: ["cluster_name", "namespace", "service_account"],
    isUnique: true,
    async find({ cluster_name: clusterName, namespace, service_account: serviceAccount }, search) {
      const { associations = [] } = await search.aws<{ associations: { associationId: string }[] }>(
        "eks list-pod-identity-associations",
        { clusterName, namespace, serviceAccount },
      );
      return mapFew(associations, async ({ associationId }) => {
        const { association } = await search.aws<{ association: EksObject & { roleArn: string } }>(
          "eks describe-pod-identity-association",
          { clusterName, associationId },
        );
        if (!association) return [];
        return [found(`${clusterName},${associationId}`, association, isOurRole(search, association.roleArn))];
      });
    },
  }),
};

function found(id: string, { status, createdAt }: EksObject, isOnOurs: boolean): Found {
  return { id, isOnOurs, madeAt: createdAt, phase: status === undefined ? undefined : phaseOf(status) };
}

/** One that is degraded, or whose update failed, was made, and an apply can change it. */
function phaseOf(status: string): Found["phase"] {
  if (status.endsWith("ING")) return "busy";
  return ["FAILED", "CREATE_FAILED", "DELETE_FAILED"].includes(status) ? "failed" : "ready";
}

function isOurRole(search: Search, arn: string): boolean {
  return search.holds("aws_iam_role", arn, "arn");
}
