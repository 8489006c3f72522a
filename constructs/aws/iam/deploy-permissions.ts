import { actions, NO_CALLS, passRoleTo, type DeployPermissions, type DeployScope } from "../deploy-permissions";

/** How `derivedRoleName` starts a name, as far as shortening keeps it. */
const stem = ({ cluster, region }: DeployScope): string => `${cluster}-${region}-`.slice(0, 50);

const named =
  (type: string, resource: string) =>
  (scope: DeployScope): string[] =>
    scope.names(type, stem(scope)).map((name) => scope.arn("iam", `${resource}/${name}`));
const roles = named("aws_iam_role", "role");

export const iamPermissions: DeployPermissions = {
  aws_iam_role: {
    read: actions("iam", "GetRole GetRolePolicy ListRolePolicies ListAttachedRolePolicies ListInstanceProfilesForRole"),
    write: actions(
      "iam",
      `CreateRole UpdateRole UpdateRoleDescription UpdateAssumeRolePolicy PutRolePermissionsBoundary
      DeleteRolePermissionsBoundary TagRole UntagRole DetachRolePolicy DeleteRolePolicy DeleteRole`,
    ),
    on: roles,
    // Before it deletes a role, the provider takes it out of the instance profiles that Karpenter made.
    also: (scope) => [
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
  aws_iam_service_linked_role: {
    read: ["iam:GetRole"],
    write: actions(
      "iam",
      "CreateServiceLinkedRole DeleteServiceLinkedRole GetServiceLinkedRoleDeletionStatus TagRole UntagRole",
    ),
    on: (scope) => [scope.arn("iam", "role/aws-service-role/*")],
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
