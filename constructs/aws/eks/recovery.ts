import {
  IDEMPOTENT,
  isNamed,
  lookup,
  mapFew,
  attributeText,
  type Found,
  type Lookups,
  type Search,
} from "../../terraform/recovery";
import { describe, hasOnlyPlannedTags, isTagged, lists, type Tags } from "../lookups";

interface EksObject {
  readonly status?: string;
  readonly createdAt: string;
  readonly tags?: Tags;
}

const CLUSTER = "aws_eks_cluster";
const LIVING = ["pending", "running", "stopping", "stopped"];

export const eksLookups: Lookups = {
  [CLUSTER]: lookup({
    keys: ["name"],
    isUnique: true,
    isSlow: true,
    blocksOthers: true,
    async find({ name }, search) {
      type Answer = { cluster: EksObject & { roleArn: string } };
      const { cluster } = await search.aws<Answer>("eks describe-cluster", { name });
      return cluster ? [found(name, cluster, isOurRole(search, cluster.roleArn))] : [];
    },
  }),

  aws_eks_addon: lookup({
    keys: ["cluster_name", "addon_name"],
    isUnique: true,
    isSlow: true,
    async find({ cluster_name: clusterName, addon_name: addonName }, search) {
      const { addon } = await search.aws<{ addon: EksObject }>("eks describe-addon", { clusterName, addonName });
      return addon ? [found(`${clusterName}:${addonName}`, addon, search.holds(CLUSTER, clusterName))] : [];
    },
  }),

  aws_eks_node_group: lookup({
    keys: ["cluster_name", "launch_template.0.id"],
    isUnique: false,
    isSlow: true,
    async find({ cluster_name: clusterName, "launch_template.0.id": template }, search, planned) {
      const { nodegroups = [] } = await search.aws<{ nodegroups: string[] }>("eks list-nodegroups", { clusterName });
      const named = nodegroups.filter((name) => isNamed(name, planned, "node_group_name"));
      return mapFew(named, async (nodegroupName) => {
        const input = { clusterName, nodegroupName };
        const { nodegroup } = await search.aws<{ nodegroup: EksObject }>("eks describe-nodegroup", input);
        if (!nodegroup || attributeText(nodegroup, "launchTemplate.id") !== template) return [];
        return [found(`${clusterName}:${nodegroupName}`, nodegroup, search.holds("aws_launch_template", template))];
      });
    },
  }),

  aws_eks_fargate_profile: lookup({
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

  aws_eks_access_entry: lookup({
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

  aws_eks_access_policy_association: lookup({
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

  aws_eks_pod_identity_association: lookup({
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

  aws_launch_template: lookup({
    // Clusters may share a prefix. The name that a template gives to its instances tells them apart.
    keys: ["tag_specifications.0.tags.Name"],
    isUnique: false,
    async find({ "tag_specifications.0.tags.Name": instanceName }, search, planned) {
      type Template = { LaunchTemplateId: string; LaunchTemplateName: string; CreateTime: string; Tags?: Tags };
      const templates = await describe<Template>(search, "LaunchTemplates", {});
      const named = templates.filter(({ LaunchTemplateName }) => isNamed(LaunchTemplateName, planned, "name"));
      return mapFew(named, async ({ LaunchTemplateId: id, CreateTime: madeAt, Tags }) => {
        if (!isTagged(await instanceTagsOf(search, id), { Name: instanceName })) return [];
        return [
          { id, madeAt, isUsed: await hasInstances(search, instanceName), isExact: hasOnlyPlannedTags(Tags, planned) },
        ];
      });
    },
  }),

  aws_cloudwatch_log_group: lookup({
    keys: ["name"],
    isUnique: true,
    async find({ name }, search, planned) {
      type Answer = { logGroups: { logGroupName: string; creationTime: number; arn: string }[] };
      const { logGroups = [] } = await search.aws<Answer>("logs describe-log-groups", { logGroupNamePrefix: name });
      const group = logGroups.find(({ logGroupName }) => logGroupName === name);
      if (!group) return [];
      const input = { logGroupName: name, limit: 1 };
      const isUsed = await lists(search, "logs describe-log-streams", input, "logStreams.0.logStreamName");
      const resourceArn = group.arn.replace(/:\*$/, "");
      const { tags } = await search.aws<{ tags: Tags }>("logs list-tags-for-resource", { resourceArn });
      return [{ id: name, madeAt: group.creationTime / 1000, isUsed, isExact: hasOnlyPlannedTags(tags, planned) }];
    },
  }),

  aws_kms_key: lookup({
    keys: ["description"],
    isUnique: false,
    async find({ description }, search, planned) {
      const { Keys = [] } = await search.aws<{ Keys: { KeyId: string }[] }>("kms list-keys");
      return mapFew(Keys, async ({ KeyId }) => {
        type Answer = { KeyMetadata: { Description: string; KeyState: string; CreationDate: string } };
        // A key's own policy may hide it, and that of a key which this identity made does not.
        const { KeyMetadata: key } = await search
          .aws<Answer>("kms describe-key", { KeyId })
          .catch((error: Error) =>
            /\(AccessDenied/.test(error.message) ? { KeyMetadata: undefined } : Promise.reject(error),
          );
        if (key?.Description !== description || key.KeyState !== "Enabled") return [];
        // EKS holds a grant on the key of each cluster.
        const isUsed = await lists(search, "kms list-grants", { KeyId }, "Grants.0.GrantId");
        type KeyTags = { Tags: { TagKey: string; TagValue: string }[] };
        const { Tags = [] } = await search.aws<KeyTags>("kms list-resource-tags", { KeyId });
        const tags = Tags.map(({ TagKey, TagValue }) => ({ Key: TagKey, Value: TagValue }));
        return [{ id: KeyId, madeAt: key.CreationDate, isUsed, isExact: hasOnlyPlannedTags(tags, planned) }];
      });
    },
  }),

  aws_eks_identity_provider_config: lookup({
    keys: ["cluster_name", "oidc.0.identity_provider_config_name"],
    isUnique: true,
    isSlow: true,
    async find({ cluster_name: clusterName, "oidc.0.identity_provider_config_name": name }, search) {
      const input = { clusterName, identityProviderConfig: { type: "oidc", name } };
      const answer = await search.aws("eks describe-identity-provider-config", input);
      const status = attributeText(answer, "identityProviderConfig.oidc.status");
      if (status === undefined) return [];
      return [{ id: `${clusterName}:${name}`, phase: phaseOf(status), isOnOurs: search.holds(CLUSTER, clusterName) }];
    },
  }),
  aws_placement_group: lookup({
    keys: ["name"],
    isUnique: true,
    async find({ name }, search, planned) {
      const [group] = await describe<{ Tags?: Tags }>(search, "PlacementGroups", { "group-name": name });
      if (!group) return [];
      return [{ id: name, isUsed: await hasInstances(search, name), isExact: hasOnlyPlannedTags(group.Tags, planned) }];
    },
  }),
  aws_autoscaling_group_tag: IDEMPOTENT,
  aws_ec2_tag: IDEMPOTENT,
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

async function instanceTagsOf(search: Search, LaunchTemplateId: string): Promise<Tags | undefined> {
  type Version = { LaunchTemplateData: { TagSpecifications?: { Tags: Tags }[] } };
  const { LaunchTemplateVersions: [first] = [] } = await search.aws<{ LaunchTemplateVersions: Version[] }>(
    "ec2 describe-launch-template-versions",
    { LaunchTemplateId },
  );
  return first?.LaunchTemplateData.TagSpecifications?.[0]?.Tags;
}

function hasInstances(search: Search, name: string): Promise<boolean> {
  const Filters = [
    { Name: "tag:Name", Values: [name] },
    { Name: "instance-state-name", Values: LIVING },
  ];
  return lists(search, "ec2 describe-instances", { Filters }, "Reservations.0.ReservationId");
}
