import { actions, NO_CALLS, passRoleTo, type DeployPermissions, type DeployScope } from "../deploy-permissions";
import type { PolicyStatement } from "../fields";

/** How `derivedRoleName` starts a name, as far as shortening keeps it. */
const stem = ({ cluster, region }: DeployScope): string => `${cluster}-${region}-`.slice(0, 50);

const named =
  (type: string, resource: string) =>
  (scope: DeployScope): string[] =>
    scope.names(type, stem(scope)).map((name) => scope.arn("iam", `${resource}/${name}`));
const roles = named("aws_iam_role", "role");

/** A role can get only a boundary that the stacks name, and never loses one. Where all have one, a new role needs one too. */
function boundaryStatements(scope: DeployScope): PolicyStatement[] {
  const named = [...new Set(scope.boundaries.filter((arn) => arn !== undefined))];
  const create = { actions: ["iam:CreateRole"], resources: roles(scope) };
  if (named.length === 0) return [create];
  const conditions = { StringLike: { "iam:PermissionsBoundary": named } };
  return [
    scope.boundaries.includes(undefined) ? create : { ...create, conditions },
    { actions: ["iam:PutRolePermissionsBoundary"], resources: roles(scope), conditions },
  ];
}

export const iamPermissions: DeployPermissions = {
  aws_iam_role: {
    read: actions("iam", "GetRole GetRolePolicy ListRolePolicies ListAttachedRolePolicies ListInstanceProfilesForRole"),
    write: actions(
      "iam",
      "UpdateRole UpdateRoleDescription UpdateAssumeRolePolicy TagRole UntagRole DetachRolePolicy DeleteRolePolicy DeleteRole",
    ),
    on: roles,
    also: (scope) => [
      ...boundaryStatements(scope),
      // Before it deletes a role, the provider takes it out of the instance profiles that Karpenter made.
      { actions: ["iam:RemoveRoleFromInstanceProfile"], resources: [scope.arn("iam", "instance-profile/*")] },
    ],
  },
  aws_iam_role_policy: {
    read: ["iam:GetRolePolicy"],
    write: actions("iam", "PutRolePolicy DeleteRolePolicy"),
    on: roles,
  },
  aws_iam_role_policy_attachment: {
    read: ["iam:ListAttachedRolePolicies"],
    write: actions("iam", "AttachRolePolicy DetachRolePolicy"),
    on: roles,
  },
  aws_iam_instance_profile: {
    read: actions("iam", "GetInstanceProfile GetRole"),
    write: actions(
      "iam",
      `CreateInstanceProfile AddRoleToInstanceProfile RemoveRoleFromInstanceProfile TagInstanceProfile
      UntagInstanceProfile DeleteInstanceProfile`,
    ),
    on: named("aws_iam_instance_profile", "instance-profile"),
    also: (scope) => [passRoleTo(scope, "ec2")],
  },
  aws_iam_openid_connect_provider: {
    read: ["iam:GetOpenIDConnectProvider"],
    write: actions(
      "iam",
      `CreateOpenIDConnectProvider UpdateOpenIDConnectProviderThumbprint TagOpenIDConnectProvider
      UntagOpenIDConnectProvider DeleteOpenIDConnectProvider`,
    ),
    // EKS's issuers: `oidc.eks.REGION.…`, and `oidc-eks.REGION.…` over IPv6.
    on: (scope) => [scope.arn("iam", "oidc-provider/oidc?eks.*")],
  },
  "data.aws_iam_openid_connect_provider": {
    read: actions("iam", "GetOpenIDConnectProvider ListOpenIDConnectProviders"),
  },
  "data.aws_iam_session_context": { read: ["iam:GetRole"] },
  "data.aws_iam_policy_document": NO_CALLS,
  "data.aws_caller_identity": NO_CALLS,
  "data.aws_partition": NO_CALLS,
  "data.aws_region": NO_CALLS,
};
