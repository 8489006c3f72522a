import { TerraformModule, type TerraformModuleConfig } from "cdktf";
import type { Construct } from "constructs";
import type { AnyMap } from "../core/maps";
import type { PolicyStatement } from "../aws/fields";

/** A policy statement as the module takes it. */
export interface ModuleStatement {
  readonly sid?: string;
  readonly effect?: string;
  readonly actions?: readonly string[];
  readonly not_actions?: readonly string[];
  readonly resources?: readonly string[];
  readonly not_resources?: readonly string[];
  readonly principals?: readonly { readonly type: string; readonly identifiers: readonly string[] }[];
  readonly not_principals?: ModuleStatement["principals"];
  readonly condition?: readonly {
    readonly test: string;
    readonly variable: string;
    readonly values: readonly string[];
  }[];
}

interface InputTypes {
  bool: boolean;
  number: number;
  string: string;
  "list(string)": readonly string[];
  "map(string)": Readonly<Record<string, string>>;
  "list(object)": readonly ModuleStatement[];
  "map(object)": Readonly<Record<string, ModuleStatement>>;
}

/** The module's variables and their types, which are the same from 21.8.0 to 21.19.0. */
export const MODULE_INPUTS = {
  access_entry_type: "string",
  ami_id_ssm_parameter_arns: "list(string)",
  cluster_ip_family: "string",
  cluster_name: "string",
  create: "bool",
  create_access_entry: "bool",
  create_iam_role: "bool",
  create_instance_profile: "bool",
  create_node_iam_role: "bool",
  create_pod_identity_association: "bool",
  enable_inline_policy: "bool",
  enable_spot_termination: "bool",
  iam_policy_description: "string",
  iam_policy_name: "string",
  iam_policy_path: "string",
  iam_policy_statements: "list(object)",
  iam_policy_use_name_prefix: "bool",
  iam_role_description: "string",
  iam_role_max_session_duration: "number",
  iam_role_name: "string",
  iam_role_override_assume_policy_documents: "list(string)",
  iam_role_path: "string",
  iam_role_permissions_boundary_arn: "string",
  iam_role_policies: "map(string)",
  iam_role_source_assume_policy_documents: "list(string)",
  iam_role_tags: "map(string)",
  iam_role_use_name_prefix: "bool",
  namespace: "string",
  node_iam_role_additional_policies: "map(string)",
  node_iam_role_arn: "string",
  node_iam_role_attach_cni_policy: "bool",
  node_iam_role_description: "string",
  node_iam_role_max_session_duration: "number",
  node_iam_role_name: "string",
  node_iam_role_path: "string",
  node_iam_role_permissions_boundary: "string",
  node_iam_role_tags: "map(string)",
  node_iam_role_use_name_prefix: "bool",
  queue_kms_data_key_reuse_period_seconds: "number",
  queue_kms_master_key_id: "string",
  queue_managed_sse_enabled: "bool",
  queue_name: "string",
  queue_policy_statements: "map(object)",
  region: "string",
  rule_name_prefix: "string",
  service_account: "string",
  tags: "map(string)",
} as const satisfies Record<string, keyof InputTypes>;

export const MODULE_OUTPUTS = [
  "event_rules",
  "iam_role_arn",
  "iam_role_name",
  "iam_role_unique_id",
  "instance_profile_arn",
  "instance_profile_id",
  "instance_profile_name",
  "instance_profile_unique",
  "namespace",
  "node_access_entry_arn",
  "node_iam_role_arn",
  "node_iam_role_name",
  "node_iam_role_unique_id",
  "queue_arn",
  "queue_name",
  "queue_url",
  "service_account",
] as const;

/** The module's variables, under the names that its own documentation uses. */
export type KarpenterModuleInputs = {
  readonly [Name in keyof typeof MODULE_INPUTS]?: InputTypes[(typeof MODULE_INPUTS)[Name]];
};

export type KarpenterModuleConfig = TerraformModuleConfig & { readonly inputs: KarpenterModuleInputs };

/** `terraform-aws-modules/eks/aws//modules/karpenter`, typed by hand so that it needs no `cdktf get`. */
export class KarpenterModule extends TerraformModule {
  static readonly providerType = "aws";
  private readonly inputs: KarpenterModuleInputs;

  constructor(scope: Construct, id: string, { inputs, ...config }: KarpenterModuleConfig) {
    super(scope, id, config);
    this.inputs = inputs;
  }

  /** One of the module's outputs, as a token. */
  output(name: (typeof MODULE_OUTPUTS)[number]): string {
    return this.getString(name);
  }

  protected override synthesizeAttributes(): AnyMap {
    return { ...this.inputs };
  }
}

export function moduleStatement({
  sid,
  effect = "Allow",
  actions,
  resources,
  conditions,
}: PolicyStatement): ModuleStatement {
  const condition =
    conditions &&
    Object.entries(conditions).flatMap(([test, variables]) =>
      Object.entries(variables).map(([variable, values]) => ({ test, variable, values: [values].flat() })),
    );
  return { sid, effect, actions, resources, condition };
}
