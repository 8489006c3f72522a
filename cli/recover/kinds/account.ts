// What belongs to an AWS account, and to no network or cluster.
import { kind, mapFew, textAt, type Kind, type Search } from "./kind";

interface Role {
  readonly Arn: string;
  readonly CreateDate: string;
  readonly RoleLastUsed?: { readonly LastUsedDate?: string };
}

export const ACCOUNT_KINDS: Record<string, Kind> = {
  aws_iam_role: kind({
    keys: ["name"],
    isUnique: true,
    async find({ name: RoleName }, search) {
      const { Role } = await search.aws<{ Role: Role }>("iam get-role", { RoleName });
      if (!Role) return [];
      const isUsed =
        Role.RoleLastUsed?.LastUsedDate !== undefined ||
        (await lists(search, "iam list-attached-role-policies", { RoleName }, "AttachedPolicies.0.PolicyArn")) ||
        (await lists(search, "iam list-role-policies", { RoleName }, "PolicyNames.0"));
      return [{ id: RoleName, madeAt: Role.CreateDate, isUnused: !isUsed }];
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
    async find({ name }, search) {
      type Answer = { logGroups: { logGroupName: string; creationTime: number }[] };
      const { logGroups = [] } = await search.aws<Answer>("logs describe-log-groups", { logGroupNamePrefix: name });
      const group = logGroups.find(({ logGroupName }) => logGroupName === name);
      if (!group) return [];
      const input = { logGroupName: name, limit: 1 };
      const isUsed = await lists(search, "logs describe-log-streams", input, "logStreams.0.logStreamName");
      return [{ id: name, madeAt: group.creationTime / 1000, isUnused: !isUsed }];
    },
  }),

  aws_kms_key: kind({
    keys: ["description"],
    isUnique: false,
    async find({ description }, search) {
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
        const isUnused = !(await lists(search, "kms list-grants", { KeyId }, "Grants.0.GrantId"));
        return [{ id: KeyId, madeAt: key.CreationDate, isUnused }];
      });
    },
  }),
};

async function lists(search: Search, command: string, input: object, firstItem: string): Promise<boolean> {
  return textAt(await search.aws(command, input), firstItem) !== undefined;
}
