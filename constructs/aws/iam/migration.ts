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
  },
};

export function roleWith(draft: Draft, where: { arn: unknown } | { name: unknown }): StateResource | undefined {
  return draft.find("aws_iam_role", where)[0];
}

/**
 * Claims a role with its attachments. Gives its name, and by a name of their own the attached policies that are not
 * among `attachedAnyway`, which are names of AWS's. Gives nothing for a role that the state lacks, that is taken or that stays.
 */
export function takeRole(
  draft: Draft,
  role: StateResource | undefined,
  path: readonly string[],
  attachedAnyway: readonly string[],
): { name: string; policies: Record<string, string> } | undefined {
  if (role === undefined) return undefined;
  const trust = textAt(role.values, "assume_role_policy") ?? "{}";
  if (hasUnknown(trust) || trustsMore(JSON.parse(trust)))
    draft.leave(
      role,
      "Keelson would rewrite its trust policy for one AWS service, and lock out whoever else it trusts.",
    );
  if (!draft.take(role, path)) return undefined;
  const name = String(role.values.name);
  const policies: Record<string, string> = {};
  for (const attachment of draft.find("aws_iam_role_policy_attachment", { role: name })) {
    const arn = textAt(attachment.values, "policy_arn") ?? "";
    // A policy of the state goes to a .tf file, and its attachment with it.
    if (draft.find("aws_iam_policy", { arn }).length > 0) continue;
    if (!draft.take(attachment) || attachedAnyway.some((policy) => arn.endsWith(`:aws:policy/${policy}`))) continue;
    policies[freeKey(policies, withoutGeneratedSuffix(arn.replace(/.*\//, "")))] = arn;
  }
  return { name, policies };
}

function trustsMore(policy: unknown): boolean {
  const principals = (kind: string): string[] => textsAt(policy, `Statement.Principal.${kind}`);
  return new Set(principals("Service")).size > 1 || [...principals("AWS"), ...principals("Federated")].length > 0;
}

/** A name without the 26 characters that Terraform adds to a `name_prefix`. */
export function withoutGeneratedSuffix(name: string): string {
  return name.replace(/-?\d{18}[0-9a-f]{8}$/, "") || name;
}
