import { TerraformModule, type TerraformModuleConfig } from "cdktf";
import type { Construct } from "constructs";
import type { IEksCluster } from "../aws/eks/facts";
import type { Identity, PolicyStatement } from "../aws/fields";
import { derivedRoleName, type Naming } from "../aws/names";
import { unlessEmpty, type AnyMap } from "../core";
import type { Mirrors } from "../kubernetes/mirrors";
import { controllerRoleNaming, extraStatements, nodeRoleNaming } from "./permissions";
import type { KarpenterSpec } from "./schema";
import { KARPENTER_MODULE } from "./versions";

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

function moduleStatement({ sid, effect = "Allow", actions, resources, conditions }: PolicyStatement): ModuleStatement {
  const condition =
    conditions &&
    Object.entries(conditions).flatMap(([test, variables]) =>
      Object.entries(variables).map(([variable, values]) => ({ test, variable, values: [values].flat() })),
    );
  return { sid, effect, actions, resources, condition };
}

const REGISTRY_ADDRESS =
  /^(?!(github\.com|bitbucket\.org)\/)([\w.-]+\.[\w-]+(:\d+)?\/)?[\w-]+\/[\w-]+\/[a-z0-9]+(\/\/.*)?$/;

interface Wiring {
  readonly cluster: IEksCluster;
  readonly identity: Identity;
  /** The controller role's whole trust policy, as JSON. */
  readonly trust: string;
  readonly queueStatements: readonly PolicyStatement[];
  readonly tags: Readonly<Record<string, string>>;
  readonly mirrors: Mirrors;
}

export function moduleConfig(karpenter: KarpenterSpec, wiring: Wiring): KarpenterModuleConfig {
  const { cluster, identity, trust, queueStatements, tags, mirrors } = wiring;
  const { nodeRoleArn, permissionsBoundary = cluster.permissionsBoundary } = karpenter;
  const source = mirrors.karpenterModule ?? KARPENTER_MODULE.source;
  const controllerRole = controllerRoleNaming(karpenter, cluster.facts);
  const nodeRole = nodeRoleNaming(karpenter, cluster.facts);
  // EKS makes the entry for a node group's role, and a role can have only one.
  const hasEntry = Object.values(cluster.facts.capacity?.nodeGroups ?? {}).some(
    ({ roleArn }) => roleArn && roleArn === nodeRoleArn,
  );
  const createAccessEntry = karpenter.createAccessEntry ?? !hasEntry;

  return {
    source,
    version: REGISTRY_ADDRESS.test(source) ? karpenter.moduleVersion : undefined,
    dependsOn: createAccessEntry || identity === "pod-identity" ? cluster.accessEntriesEnabled() : [],
    inputs: {
      cluster_name: cluster.name,
      namespace: karpenter.namespace,
      service_account: karpenter.serviceAccountName,
      create_pod_identity_association: identity === "pod-identity",
      // InterruptionQueue owns the queue. Turning the module's off also drops its statement, which is passed back below.
      enable_spot_termination: false,

      iam_role_name: stem(controllerRole),
      iam_role_use_name_prefix: controllerRole.name === undefined,
      iam_role_override_assume_policy_documents: [trust],
      iam_role_permissions_boundary_arn: permissionsBoundary,
      // A managed policy is too small for a cluster name of 20 characters.
      enable_inline_policy: true,
      iam_policy_name: "KarpenterController",
      iam_policy_use_name_prefix: false,
      iam_policy_statements: [...queueStatements, ...extraStatements(karpenter, cluster.facts, cluster)].map(
        moduleStatement,
      ),

      create_access_entry: createAccessEntry,
      create_instance_profile: cluster.facts.isolated || undefined,
      ...(nodeRoleArn
        ? {
            create_node_iam_role: false,
            node_iam_role_arn: nodeRoleArn,
            // The module names the instance profile as it would the role.
            ...(cluster.facts.isolated && nodeNames(derivedRoleName(cluster.facts, "karpenter-node"))),
          }
        : {
            ...nodeNames(nodeRole),
            // The module's policy for IPv6 is one that the account must have already. Karpenter adds its own.
            node_iam_role_attach_cni_policy: cluster.facts.addresses?.ipFamily === "ipv6" ? false : undefined,
            node_iam_role_permissions_boundary: permissionsBoundary,
            node_iam_role_additional_policies: unlessEmpty(karpenter.nodePolicies),
          }),
      tags: unlessEmpty(tags),
    },
  };
}

function nodeNames(naming: Naming): Partial<KarpenterModuleConfig["inputs"]> {
  return { node_iam_role_name: stem(naming), node_iam_role_use_name_prefix: naming.name === undefined };
}

/** The module adds the dash to a prefix itself. */
function stem({ name, namePrefix }: Naming): string | undefined {
  return name ?? namePrefix.replace(/-$/, "");
}
