// What terraform-aws-modules/eks/aws//modules/karpenter 21.x makes of its inputs, under the addresses that a plan shows.
import { isMap, type AnyMap } from "../../core";
import type { Block, Expansion } from "../../terraform/read/configuration";
import type { KarpenterModuleInputs, MODULE_OUTPUTS } from "../module.construct";

type Input = (name: keyof KarpenterModuleInputs, fallback?: unknown) => unknown;
type Resources = Record<string, AnyMap | false>;

/** The module's default. */
export const CONTROLLER_DESCRIPTION = "Karpenter controller IAM role";
const PARTITION = "data.aws_partition.current[0]";
const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"];

function isKarpenterModule(config: AnyMap): boolean {
  return /karpenter/i.test(String(config.source)) && "cluster_name" in config && config.create !== false;
}

/** The `ModuleModel` of Karpenter's module. Inputs that no resource accounts for stay in a `karpenter_module` block. */
export function karpenterModule(module: Block): Expansion | undefined {
  if (!isKarpenterModule(module.config)) return undefined;
  const used = new Set<string>();
  const input: Input = (name, fallback) => {
    used.add(name);
    return module.config[name] ?? fallback;
  };
  const refer = (attribute: string): string => `\${${module.address}.${attribute}}`;
  const ownsNodeRole = input("create_node_iam_role", true) !== false;
  const nodeRoleArn = ownsNodeRole ? refer("aws_iam_role.node[0].arn") : input("node_iam_role_arn");

  const resources: Resources = {
    ...(input("create_iam_role", true) !== false && controller(input, refer, nodeRoleArn)),
    ...(ownsNodeRole && nodeRole(input, refer)),
    "aws_eks_access_entry.node[0]": input("create_access_entry", true) !== false && {
      region: input("region"),
      cluster_name: input("cluster_name"),
      principal_arn: nodeRoleArn,
      type: input("access_entry_type", "EC2_LINUX"),
      tags: input("tags"),
    },
    "aws_iam_instance_profile.this[0]": input("create_instance_profile") === true && {
      ...named(input, "node_iam_role", `Karpenter-${String(input("cluster_name"))}`),
      role: ownsNodeRole ? refer("aws_iam_role.node[0].name") : nodeRoleArn,
    },
    "aws_sqs_queue.this[0]": input("enable_spot_termination", true) !== false && {
      name: input("queue_name", `Karpenter-${String(input("cluster_name"))}`),
    },
  };
  const provider = isMap(module.config.providers) ? module.config.providers.aws : undefined;
  const blocks = Object.entries(resources).flatMap(([name, config]): Block[] => {
    const address = `${module.address}.${name}`;
    return config
      ? [{ address, mode: "resource", type: name.split(".")[0] ?? "", config: { ...config, provider } }]
      : [];
  });
  // It waits for all that the module does, and while it is unknown so are the nodes' policies.
  const partition: Block = {
    address: `${module.address}.${PARTITION}`,
    mode: "data",
    type: "aws_partition",
    config: { depends_on: module.config.depends_on, provider },
  };
  const otherInputs = Object.fromEntries(Object.entries(module.config).filter(([name]) => !used.has(name)));
  return {
    blocks: [{ ...module, type: "karpenter_module", config: otherInputs }, partition, ...blocks],
    outputs: {
      iam_role_name: refer("aws_iam_role.controller[0].name"),
      iam_role_arn: refer("aws_iam_role.controller[0].arn"),
      node_iam_role_name: refer("aws_iam_role.node[0].name"),
      node_iam_role_arn: nodeRoleArn,
      instance_profile_name: refer("aws_iam_instance_profile.this[0].name"),
      queue_name: refer("aws_sqs_queue.this[0].name"),
      namespace: input("namespace", "kube-system"),
      service_account: input("service_account", "karpenter"),
    } satisfies Partial<Record<(typeof MODULE_OUTPUTS)[number], unknown>>,
  };
}

function controller(input: Input, refer: (attribute: string) => string, nodeRoleArn: unknown): Resources {
  const role = refer("aws_iam_role.controller[0].name");
  const isInline = input("enable_inline_policy") === true;
  const { path, ...policyName } = named(input, "iam_policy", "KarpenterController");
  // The module's own statements are not in the JSON. These are the inputs that they are made from.
  const policy = {
    cluster_name: input("cluster_name"),
    node_iam_role_arn: nodeRoleArn,
    ami_id_ssm_parameter_arns: input("ami_id_ssm_parameter_arns"),
    statement: input("iam_policy_statements"),
  };
  return {
    "aws_iam_role.controller[0]": {
      ...named(input, "iam_role", "KarpenterController"),
      description: input("iam_role_description", CONTROLLER_DESCRIPTION),
      permissions_boundary: input("iam_role_permissions_boundary_arn"),
      assume_role_policy: {
        source_policy_documents: input("iam_role_source_assume_policy_documents"),
        override_policy_documents: input("iam_role_override_assume_policy_documents"),
      },
      tags: input("tags"),
    },
    "aws_iam_role_policy.controller[0]": isInline && { ...policyName, role, policy },
    "aws_iam_policy.controller[0]": !isInline && {
      ...policyName,
      path,
      description: input("iam_policy_description"),
      policy,
    },
    "aws_iam_role_policy_attachment.controller[0]": !isInline && {
      role,
      policy_arn: refer("aws_iam_policy.controller[0].arn"),
    },
    ...attachments("controller_additional", role, input("iam_role_policies")),
    "aws_eks_pod_identity_association.karpenter[0]": input("create_pod_identity_association", true) !== false && {
      region: input("region"),
      cluster_name: input("cluster_name"),
      namespace: input("namespace", "kube-system"),
      service_account: input("service_account", "karpenter"),
      role_arn: refer("aws_iam_role.controller[0].arn"),
      tags: input("tags"),
    },
  };
}

function nodeRole(input: Input, refer: (attribute: string) => string): Resources {
  const role = refer("aws_iam_role.node[0].name");
  const partition = refer(`${PARTITION}.partition`);
  const cni = input("cluster_ip_family") === "ipv6" ? "AmazonEKS_CNI_IPv6_Policy" : "AmazonEKS_CNI_Policy";
  const policies = [...NODE_POLICIES, ...(input("node_iam_role_attach_cni_policy") === false ? [] : [cni])];
  return {
    "aws_iam_role.node[0]": {
      ...named(input, "node_iam_role", `Karpenter-${String(input("cluster_name"))}`),
      description: input("node_iam_role_description"),
      permissions_boundary: input("node_iam_role_permissions_boundary"),
      tags: input("tags"),
    },
    ...attachments(
      "node",
      role,
      Object.fromEntries(policies.map((name) => [name, `arn:${partition}:iam::aws:policy/${name}`])),
    ),
    ...attachments("node_additional", role, input("node_iam_role_additional_policies")),
  };
}

function named(input: Input, what: "iam_role" | "iam_policy" | "node_iam_role", fallback: string): AnyMap {
  const name = input(`${what}_name`, fallback);
  const path = input(`${what}_path`, "/");
  return input(`${what}_use_name_prefix`) === false ? { name, path } : { name_prefix: `${String(name)}-`, path };
}

function attachments(name: string, role: string, policies: unknown): Resources {
  const resource = `aws_iam_role_policy_attachment.${name}`;
  if (!isMap(policies)) return { [resource]: policies !== undefined && { role, policy_arn: policies } };
  return Object.fromEntries(
    Object.entries(policies).map(([key, arn]) => [`${resource}[${JSON.stringify(key)}]`, { role, policy_arn: arn }]),
  );
}
