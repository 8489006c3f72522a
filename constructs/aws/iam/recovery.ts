import { isDeepStrictEqual } from "node:util";
import { isMap, mapValues } from "../../core";
import { IDEMPOTENT, lookup, attributeText, type Lookups } from "../../terraform/recovery";
import { hasOnlyPlannedTags, lists, type Tags } from "../lookups";

interface Role {
  readonly Arn: string;
  readonly CreateDate: string;
  readonly AssumeRolePolicyDocument: unknown;
  readonly Tags?: Tags;
  readonly RoleLastUsed?: { readonly LastUsedDate?: string };
}

export const iamLookups: Lookups = {
  aws_iam_role: lookup({
    keys: ["name"],
    isUnique: true,
    async find({ name: RoleName }, search, planned) {
      const { Role } = await search.aws<{ Role: Role }>("iam get-role", { RoleName });
      if (!Role) return [];
      const isUsed =
        Role.RoleLastUsed?.LastUsedDate !== undefined ||
        (await lists(search, "iam list-attached-role-policies", { RoleName }, "AttachedPolicies.0.PolicyArn")) ||
        (await lists(search, "iam list-role-policies", { RoleName }, "PolicyNames.0"));
      const trust: unknown = JSON.parse(attributeText(planned, "assume_role_policy") ?? "null");
      const trustsTheSame = isDeepStrictEqual(inOneForm(Role.AssumeRolePolicyDocument), inOneForm(trust));
      const isExact = trustsTheSame && hasOnlyPlannedTags(Role.Tags, planned);
      return [{ id: RoleName, madeAt: Role.CreateDate, isUsed, isExact }];
    },
  }),

  aws_iam_openid_connect_provider: lookup({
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

  aws_iam_instance_profile: lookup({
    keys: ["name", "role"],
    isUnique: true,
    async find({ name: InstanceProfileName, role }, search, planned) {
      type Profile = { CreateDate: string; Roles: { RoleName: string }[]; Tags?: Tags };
      const answer = await search.aws<{ InstanceProfile: Profile }>("iam get-instance-profile", {
        InstanceProfileName,
      });
      if (!answer.InstanceProfile) return [];
      const { CreateDate: madeAt, Roles, Tags } = answer.InstanceProfile;
      const isOnOurs = Roles[0]?.RoleName === role && search.holds("aws_iam_role", role);
      return [
        {
          id: InstanceProfileName,
          madeAt,
          isOnOurs,
          isUsed: Roles.length > 0,
          isExact: hasOnlyPlannedTags(Tags, planned),
        },
      ];
    },
  }),

  aws_iam_role_policy: IDEMPOTENT,
  aws_iam_role_policy_attachment: IDEMPOTENT,
};

/** In a policy, a list's order means nothing, and a list of one is the same as its item. */
function inOneForm(policy: unknown): unknown {
  if (!Array.isArray(policy)) return isMap(policy) ? mapValues(policy, inOneForm) : policy;
  return policy.length === 1 ? inOneForm(policy[0]) : new Set(policy.map(inOneForm));
}
