import { valuesAt } from "../core/differences";
import type { AnyMap } from "../core/maps";
import type { ResourceTypes } from "../kubernetes/kind";
import { attributes, type Place } from "../terraform/resource-type";

/** AWS resources and data sources that no region holds. */
const GLOBAL =
  /^aws_(iam_|route53_(zone|record)|cloudfront_|organizations_|partition|caller_identity|service_principal)/;

/** What holds for every type of the AWS provider, and the types that several features use. */
export const awsTypes: ResourceTypes = {
  resources: {
    "aws_*": { place },
    aws_cloudwatch_log_group: {
      replacedBy: attributes("name? name_prefix? log_group_class?"),
      loss: "Its logs are lost.",
    },
    aws_ec2_tag: { replacedBy: attributes("resource_id key") },
    aws_kms_key: {
      replacedBy: attributes("key_usage customer_master_key_spec multi_region? custom_key_store_id xks_key_id"),
      loss: "What it encrypted becomes unreadable.",
    },
    aws_security_group_rule: {
      replacedBy: attributes(`security_group_id type protocol from_port to_port self cidr_blocks ipv6_cidr_blocks
        prefix_list_ids source_security_group_id?`),
    },
    aws_ssm_parameter: { secrets: ["value"] },
  },
};

function place({ region }: AnyMap, provider: AnyMap, type: string): Place {
  return {
    account: type === "aws_partition" ? undefined : accountOf(provider),
    region: GLOBAL.test(type) ? undefined : (region ?? provider.region),
  };
}

function accountOf(provider: AnyMap): unknown {
  const role = valuesAt(provider, ["assume_role", "role_arn"]).at(-1);
  const [allowed, ...others] = valuesAt(provider, ["allowed_account_ids"]);
  if (role !== undefined) return /^arn:[^:]*:iam::(\d+):/.exec(String(role))?.[1] ?? role;
  return allowed !== undefined && others.length === 0
    ? allowed
    : provider.profile && `profile ${String(provider.profile)}`;
}
