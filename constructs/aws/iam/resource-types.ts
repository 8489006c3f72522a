import type { ResourceTypes } from "../../kubernetes/resource-types";
import { added, removed } from "../../terraform/hazards";
import { attributes, type ResourceEdit } from "../../terraform/resource-type";
import { policyGains } from "./grants";

export const iamTypes: ResourceTypes = {
  resources: {
    "aws_*": { gains: policyGains },
    "aws_iam_*policy_attachment": { grants: ["policy_arn"], risk: attachmentRisk },
    aws_iam_instance_profile: { replacedBy: attributes("name? name_prefix? path") },
    aws_iam_openid_connect_provider: { replacedBy: ["url"] },
    aws_iam_policy: { replacedBy: attributes("name? name_prefix? path description") },
    aws_iam_role: { replacedBy: attributes("name? name_prefix? path"), risk: roleRisk, hasUniqueName: true },
    aws_iam_role_policy: { replacedBy: attributes("name? name_prefix? role") },
    aws_iam_role_policy_attachment: { replacedBy: attributes("role policy_arn") },
  },
};

function attachmentRisk(edit: ResourceEdit): string | undefined {
  const [, policy] =
    /:aws:policy\/(AdministratorAccess|IAMFullAccess|PowerUserAccess)$/.exec(added(edit, "policy_arn").join()) ?? [];
  return policy && `It attaches ${policy}.`;
}

function roleRisk(edit: ResourceEdit): string | undefined {
  const isUnbounded = removed(edit, "permissions_boundary").length > 0 && edit.after.permissions_boundary === undefined;
  return isUnbounded ? "The role loses its permissions boundary." : undefined;
}
