import { some, valuesAt, type AnyMap } from "../core";
import type { ResourceTypes } from "../kubernetes/resource-types";
import { deletionProtection, growthOf, newRanges, turnedOff } from "../terraform/hazards";
import { attributes, changes, type ResourcePlace, type ResourceEdit } from "../terraform/resource-type";

/** AWS resources and data sources that no region holds. */
const GLOBAL =
  /^aws_(iam_|route53_(zone|record)|cloudfront_|organizations_|partition|caller_identity|service_principal)/;

/** What holds for every type of the AWS provider, and the types that several features use. */
export const awsTypes: ResourceTypes = {
  resources: {
    "aws_*": { place, deletionFails: deletionProtection },
    aws_cloudwatch_log_group: {
      replacedBy: attributes("name? name_prefix? log_group_class?"),
      risk: (edit) =>
        growthOf(edit, "retention_in_days") < 0 && edit.after.retention_in_days !== 0
          ? "Older logs are deleted."
          : undefined,
      hasUniqueName: true,
      loss: "Its logs are lost.",
    },
    aws_ec2_tag: { replacedBy: attributes("resource_id key") },
    aws_kms_key: {
      replacedBy: attributes("key_usage customer_master_key_spec multi_region? custom_key_store_id xks_key_id"),
      risk: (edit) => turnedOff(edit, { enable_key_rotation: "The key is no longer rotated." }),
      loss: "What it encrypted becomes unreadable.",
    },
    aws_security_group_rule: {
      replacedBy: attributes(`security_group_id type protocol from_port to_port self cidr_blocks ipv6_cidr_blocks
        prefix_list_ids source_security_group_id?`),
      risk: (edit) => (edit.after.type === "ingress" ? ingressRisk(edit) : undefined),
    },
    aws_vpc_security_group_ingress_rule: { risk: ingressRisk },
  },
};

function ingressRisk(edit: ResourceEdit): string | undefined {
  const { after, earlier, stack } = edit;
  const fields = attributes("cidr_blocks ipv6_cidr_blocks cidr_ipv4 cidr_ipv6");
  const groups = attributes("source_security_group_id referenced_security_group_id prefix_list_id prefix_list_ids");
  const sources = [...fields, ...groups].flatMap((field) => valuesAt(after, [field]).map(String));
  const isOpenToAll = sources.some((source) => source.endsWith("/0"));
  // A new cluster comes with the rules that it needs.
  if (!isOpenToAll && earlier.resources("aws_eks_cluster").length < stack.resources("aws_eks_cluster").length)
    return undefined;
  const isOtherwiseWider = changes(edit, ...groups, "from_port", "to_port", "protocol", "ip_protocol");
  const admitted = isOtherwiseWider ? some(sources) : fields.map((field) => newRanges(edit, field)).find(Boolean);
  return admitted ? `The security group admits ${admitted} on port ${String(after.from_port ?? "any")}.` : undefined;
}

function place({ region }: AnyMap, provider: AnyMap, type: string): ResourcePlace {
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
