import {
  freeKey,
  joined,
  textAt,
  textsAt,
  type Draft,
  type Migration,
  type StateResource,
} from "../../terraform/migration";
import { hasUnknown } from "../../terraform/read/unknown";
import { attributes } from "../../terraform/resource-type";

export const iamMigration: Migration = {
  types: {
    aws_iam_role: {
      identity: ["name"],
      importId: joined("", "name"),
      cleared: attributes("description max_session_duration permissions_boundary tags"),
      defaults: { path: "/", max_session_duration: 3600 },
      rewrites: ["assume_role_policy"],
      local: ["force_detach_policies"],
      block: { omit: attributes("inline_policy managed_policy_arns") },
    },
    aws_iam_role_policy: {
      identity: attributes("role name"),
      importId: joined(":", "role", "name"),
      rewrites: ["policy"],
    },
    aws_iam_role_policy_attachment: {
      identity: attributes("role policy_arn"),
      importId: joined("/", "role", "policy_arn"),
    },
    aws_iam_openid_connect_provider: { importId: joined("", "arn"), cleared: ["tags"] },
    aws_iam_policy: {
      block: { arguments: { name: "string", path: "string", description: "string", policy: "string", tags: "object" } },
    },
    aws_iam_instance_profile: {
      block: { arguments: { name: "string", path: "string", role: "string", tags: "object" } },
    },
  },
};

export function roleWith(draft: Draft, where: { arn: unknown } | { name: unknown }): StateResource | undefined {
  return draft.find("aws_iam_role", where)[0];
}

/**
 * Claims a role with its attachments. Gives its name, and by a name of their own the attached policies that are not
 * among `attachedAnyway`, which are names of AWS's. Gives nothing for a role that the state lacks or that is taken.
 */
export function takeRole(
  draft: Draft,
  role: StateResource | undefined,
  path: readonly string[],
  attachedAnyway: readonly string[],
): { name: string; policies: Record<string, string> } | undefined {
  if (role === undefined || !draft.take(role, path)) return undefined;
  const name = String(role.values.name);
  const policy = textAt(role.values, "assume_role_policy") ?? "{}";
  const principals = (field: string): number => textsAt(JSON.parse(policy), `Statement.${field}`).length;
  if (hasUnknown(policy) || principals("Principal") > 1 || principals("Principal.AWS") > 0)
    draft.note(
      `Keelson rewrites the trust policy of ${role.address} for one AWS service. To keep yours, set assumeRolePolicy in transform.`,
    );
  const policies: Record<string, string> = {};
  for (const attachment of draft.find("aws_iam_role_policy_attachment", { role: name })) {
    const arn = textAt(attachment.values, "policy_arn") ?? "";
    if (!draft.take(attachment) || attachedAnyway.some((policy) => arn.endsWith(`:aws:policy/${policy}`))) continue;
    policies[freeKey(policies, withoutGeneratedSuffix(arn.replace(/.*\//, "")))] = arn;
  }
  return { name, policies };
}

/** A name without the 26 characters that Terraform adds to a `name_prefix`. */
export function withoutGeneratedSuffix(name: string): string {
  return name.replace(/-?\d{18}[0-9a-f]{8}$/, "") || name;
}
