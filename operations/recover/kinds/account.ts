// What belongs to an AWS account, and to no network or cluster.
import { isDeepStrictEqual } from "node:util";
import { isMap, mapValues } from "../../../constructs/core/maps";
import { hasOnlyPlannedTags, kind, lists, mapFew, textAt, type Kind, type Tags } from "./kind";

interface Role {
  readonly Arn: string;
  readonly CreateDate: string;
  readonly AssumeRolePolicyDocument: unknown;
  readonly Tags?: Tags;
  readonly RoleLastUsed?: { readonly LastUsedDate?: string };
}

export const ACCOUNT_KINDS: Record<string, Kind> = {
  aws_iam_role: kind({
    keys: ["name"],
    isUnique: true,
    async find({ name: RoleName }, search, planned) {
      const { Role } = await search.aws<{ Role: Role }>("iam get-role", { RoleName });
      if (!Role) return [];
      const isUsed =
        Role.RoleLastUsed?.LastUsedDate !== undefined ||
        (await lists(search, "iam list-attached-role-policies", { RoleName }, "AttachedPolicies.0.PolicyArn")) ||
        (await lists(search, "iam list-role-policies", { RoleName }, "PolicyNames.0"));
      const trust: unknown = JSON.parse(textAt(planned, "assume_role_policy") ?? "null");
      const trustsTheSame = isDeepStrictEqual(inOneForm(Role.AssumeRolePolicyDocument), inOneForm(trust));
      const isExact = trustsTheSame && hasOnlyPlannedTags(Role.Tags, planned);
      return [{ id: RoleName, madeAt: Role.CreateDate, isUsed, isExact }];
    },
  }),

  aws_iam_service_linked_role: kind({
    keys: ["aws_service_name"],
    // Some services allow several, told apart by a suffix.
    isUnique: false,
    async find({ aws_service_name }, search, planned) {
      if (textAt(planned, "custom_suffix")) return [];
      const PathPrefix = `/aws-service-role/${aws_service_name}/`;
      const { Roles = [] } = await search.aws<{ Roles: Role[] }>("iam list-roles", { PathPrefix });
      return Roles.map(({ Arn, CreateDate }) => ({ id: Arn, madeAt: CreateDate }));
    },
  }),

  aws_iam_openid_connect_provider: kind({
    keys: ["url"],
    isUnique: true,
    async find({ url }, search) {
      type Listed = { OpenIDConnectProviderList: { Arn: string }[] };
      const { OpenIDConnectProviderList = [] } = await search.aws<Listed>("iam list-open-id-connect-providers");
      const ending = `:oidc-provider/${url.replace("https://", "")}`;
      const id = OpenIDConnectProviderList.find(({ Arn }) => Arn.endsWith(ending))?.Arn;
      if (id === undefined) return [];
      const { CreateDate } = await search.aws<{ CreateDate: string }>("iam get-open-id-connect-provider", {
        OpenIDConnectProviderArn: id,
      });
      return [{ id, madeAt: CreateDate, isOnOurs: search.holds("aws_eks_cluster", url, "identity.0.oidc.0.issuer") }];
    },
  }),

  aws_cloudwatch_log_group: kind({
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

  aws_kms_key: kind({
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
};

/** In a policy, a list's order means nothing, and a list of one is the same as its item. */
function inOneForm(policy: unknown): unknown {
  if (!Array.isArray(policy)) return isMap(policy) ? mapValues(policy, inOneForm) : policy;
  return policy.length === 1 ? inOneForm(policy[0]) : new Set(policy.map(inOneForm));
}
