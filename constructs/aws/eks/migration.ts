// An EKS cluster's settings, from the state of terraform-aws-modules/eks or of plain resources.
import { asSets, isSame, listAt, mapAt, unlessEmpty, type AnyMap } from "../../core";
import { parseAppliedYaml } from "../../core/yaml";
import type { Installed } from "../../kubernetes/installable";
import {
  blockAt,
  commonest,
  freeKey,
  isMarked,
  isModulesTag,
  isSelector,
  joined,
  textAt,
  textsAt,
  withoutDefaults,
  type Check,
  type Draft,
  type Migration,
} from "../../terraform/migration";
import { attributes } from "../../terraform/resource-type";
import { roleWith, takeRole, withoutGeneratedSuffix } from "../iam/migration";
import { discoveryTags } from "../vpc/subnets";
import { ACCESS_POLICIES } from "./access";
import { CORE_ADDONS, KNOWN_ADDONS, POD_IDENTITY_AGENT } from "./addons/schema";
import { migrateAwsAuth } from "./aws-auth";
import { hasOldGroups, migrateNodeGroups, migrateNodeSecurityGroups } from "./node-groups/migration";
import { newClusterShape } from "./schema";

const RUNS_ALREADY = "Nodes that this file does not manage run on this cluster.";

export const eksMigration: Migration = {
  clusters: { aws_eks_cluster: migrateCluster, "data.aws_eks_cluster": migrateExistingCluster },
  finish,
  refine: settleAddons,
  waivable: {
    "eks/no-capacity": RUNS_ALREADY,
    "karpenter/no-capacity": RUNS_ALREADY,
    "eks/service-range": "The cluster runs with this range, which cannot change.",
    "eks/addon-has-no-node": { stack: "infra" },
  },
  types: {
    aws_eks_cluster: {
      importId: joined("", "name"),
      cleared: attributes("enabled_cluster_log_types remote_network_config vpc_config.security_group_ids tags"),
      rewrites: ["access_config"],
    },
    aws_eks_node_group: {
      identity: ["node_group_name"],
      implied: ({ address }, stack) => ({
        node_group_name: stack.configuration.aliases.get(address.replace(/^\w+(.*)/, "local$1_existing-name")),
      }),
      local: ["scaling_config.desired_size"],
      importId: joined(":", "cluster_name", "node_group_name"),
      cleared: attributes("labels taint tags"),
      stated: ["node_repair_config"],
    },
    aws_eks_fargate_profile: {
      identity: ["fargate_profile_name"],
      importId: joined(":", "cluster_name", "fargate_profile_name"),
      cleared: ["tags"],
    },
    aws_eks_addon: {
      identity: ["addon_name"],
      importId: joined(":", "cluster_name", "addon_name"),
      cleared: attributes("pod_identity_association service_account_role_arn tags"),
      freeValues: ["configuration_values", "document"],
      open(values, sensitive) {
        const [document = {}] = parseAppliedYaml(textAt(values, "configuration_values") ?? "");
        return { document, sensitive: isMarked(sensitive, "configuration_values") ? [[]] : [] };
      },
      local: attributes("preserve resolve_conflicts_on_create"),
    },
    aws_eks_access_entry: {
      identity: ["principal_arn"],
      importId: joined(":", "cluster_name", "principal_arn"),
      cleared: ["tags"],
      defaults: { type: "STANDARD" },
    },
    aws_eks_access_policy_association: {
      identity: attributes("principal_arn policy_arn"),
      importId: joined("#", "cluster_name", "principal_arn", "policy_arn"),
    },
    aws_eks_identity_provider_config: {
      identity: ["oidc.identity_provider_config_name"],
      importId: joined(":", "cluster_name", "oidc.identity_provider_config_name"),
      cleared: ["tags"],
    },
    aws_eks_pod_identity_association: {
      identity: attributes("namespace service_account"),
      importId: joined(",", "cluster_name", "association_id"),
      cleared: attributes("target_role_arn disable_session_tags tags"),
    },
    aws_cloudwatch_log_group: { identity: ["name"], importId: joined("", "name"), cleared: ["tags"] },
    aws_ec2_tag: { identity: attributes("resource_id key"), importId: joined(",", "resource_id", "key") },
    aws_kms_key: {
      importId: joined("", "key_id"),
      cleared: attributes("is_enabled key_usage tags"),
      defaults: { is_enabled: true, key_usage: "ENCRYPT_DECRYPT", customer_master_key_spec: "SYMMETRIC_DEFAULT" },
    },
  },
};

/** The keys that both kinds of cluster have. */
function locate(draft: Draft): AnyMap {
  const { values } = draft.cluster;
  const [, partition, , region, accountId] = String(values.arn).split(":");
  Object.assign(draft.lookups, {
    aws_partition: { partition },
    aws_caller_identity: { account_id: accountId },
    aws_eks_cluster: values,
  });
  const isIpv6 = textAt(values, "kubernetes_network_config.ip_family") === "ipv6";
  return { kind: "eks", region, accountId, kubernetesVersion: values.version, ipFamily: isIpv6 ? "ipv6" : undefined };
}

function migrateExistingCluster(draft: Draft): void {
  Object.assign(draft.settings, withoutDefaults({ ...locate(draft), existing: true }));
}

function migrateCluster(draft: Draft): void {
  const { values } = draft.cluster;
  const vpc = blockAt(values, "vpc_config");
  const controlPlaneSubnets = textsAt(vpc, "subnet_ids").sort();
  const users = ["aws_eks_node_group", "aws_eks_fargate_profile"].flatMap((type) => ofCluster(draft, type));
  const subnetIds = commonest(users.map((one) => textsAt(one.values, "subnet_ids").sort())) ?? controlPlaneSubnets;
  const role = takeRole(
    draft,
    roleWith(draft, { arn: values.role_arn }),
    ["clusterRoleName"],
    ["AmazonEKSClusterPolicy"],
  );
  const eksAddons = migrateAddons(draft);
  const network = blockAt(values, "kubernetes_network_config");
  const autoMode = blockAt(values, "compute_config");
  // An older provider's state lacks these, and the cluster then has EKS's defaults.
  const tier = textAt(values, "control_plane_scaling_config.tier") ?? "standard";
  const support = textAt(values, "upgrade_policy.support_type") ?? "EXTENDED";
  draft.amend(draft.cluster, { control_plane_scaling_config: [{ tier }], upgrade_policy: [{ support_type: support }] });
  const mode = textAt(values, "access_config.authentication_mode");
  if (mode !== "API" && mode !== "API_AND_CONFIG_MAP")
    draft.note("The first apply turns on access entries beside aws-auth (API_AND_CONFIG_MAP). EKS cannot undo that.");

  const settings = {
    ...locate(draft),
    network: withoutDefaults(
      { vpcId: vpc.vpc_id, subnetIds, controlPlaneSubnetIds: controlPlaneSubnets },
      { controlPlaneSubnetIds: subnetIds },
    ),
    serviceCidr: network.ip_family === "ipv6" ? undefined : textAt(network, "service_ipv4_cidr"),
    securityGroupIds: textsAt(vpc, "security_group_ids"),
    nodeSecurityGroupRules: migrateNodeSecurityGroups(draft),
    endpoint: withoutDefaults(
      {
        public: vpc.endpoint_public_access,
        allowedCidrs: vpc.endpoint_public_access ? unlessEmpty(textsAt(vpc, "public_access_cidrs")) : undefined,
        private: vpc.endpoint_private_access,
      },
      { public: true, private: true, allowedCidrs: ["0.0.0.0/0"] },
    ),
    logs: migrateLogs(draft),
    secretsKey: migrateKey(draft),
    deletionProtection: values.deletion_protection || undefined,
    support: support === "STANDARD" ? "standard" : undefined,
    zonalShift: blockAt(values, "zonal_shift_config").enabled,
    controlPlaneTier: tier,
    autoMode: autoMode.enabled
      ? {
          builtInPools: textsAt(autoMode, "node_pools"),
          ...withoutDefaults({ nodeRoleArn: textAt(autoMode, "node_role_arn") }),
        }
      : undefined,
    ...(role ? { clusterRoleName: role.name, clusterPolicies: role.policies } : { clusterRoleArn: values.role_arn }),
    authenticationMode: mode === "API" ? undefined : "API_AND_CONFIG_MAP",
    // Whoever may administer the cluster has an entry already, and EKS would refuse a second one.
    callerIsAdmin: false,
    access: {},
    identityProviders: migrateIdentityProviders(draft),
    identity: eksAddons[POD_IDENTITY_AGENT] === false && !autoMode.enabled ? "irsa" : undefined,
    eksAddons,
    ...migrateNodeGroups(draft, subnetIds),
    fargateProfiles: migrateFargate(draft, subnetIds),
    transform: migrateDiscoveryTag(draft),
  };
  Object.assign(
    draft.settings,
    withoutDefaults(settings, { secretsKey: "create", controlPlaneTier: "standard", access: null }),
  );
  migrateOidcProvider(draft);
}

function ofCluster(draft: Draft, type: string): ReturnType<Draft["find"]> {
  return draft.find(type, { cluster_name: draft.name });
}

function migrateLogs(draft: Draft): AnyMap {
  const name = `/aws/eks/${draft.name}/cluster`;
  const types = textsAt(draft.cluster.values, "enabled_cluster_log_types").sort();
  const [group] = draft.find("aws_cloudwatch_log_group", { name });
  if (group) draft.take(group, ["logs"]);
  else if (types.length > 0) {
    draft.settings.imports = { infra: { "aws_cloudwatch_log_group.cluster": name } };
    draft.note(`The log group ${name} is imported, though the state lacks it. Check logs.retentionDays against it.`);
  }
  const retentionDays = group ? group.values.retention_in_days : types.length > 0 ? 0 : undefined;
  const defaults = newClusterShape.logs.parse({});
  return withoutDefaults({ types, retentionDays, keyArn: textAt(group?.values, "kms_key_id") }, defaults);
}

/** Any key but the one that terraform-aws-modules/eks makes may encrypt other things, and must not go when the cluster does. */
function migrateKey(draft: Draft): string {
  const arn = textAt(draft.cluster.values, "encryption_config.provider.key_arn");
  const [key] = arn === undefined ? [] : draft.find("aws_kms_key", { arn });
  return key?.module === `${draft.cluster.module}.module.kms` && draft.take(key) ? "create" : (arn ?? "aws-owned");
}

function migrateOidcProvider(draft: Draft): void {
  const issuer = textAt(draft.cluster.values, "identity.oidc.issuer") ?? "";
  const provider = draft
    .find("aws_iam_openid_connect_provider")
    .find(({ values }) => `https://${String(values.url).replace("https://", "")}` === issuer);
  if (provider && draft.take(provider)) draft.amend(provider, { url: issuer });
  else
    draft.note(
      `If IAM has an OIDC provider for ${draft.name} already, add its ARN to imports.infra as aws_iam_openid_connect_provider.cluster.`,
    );
}

/** Keelson tags the cluster's security group. A node class that selects by that tag would gain a group, and drift. */
function migrateDiscoveryTag(draft: Draft): AnyMap | undefined {
  const group = textAt(draft.cluster.values, "vpc_config.cluster_security_group_id");
  const isTagged = Object.entries(discoveryTags(draft.name)).every(([key, value]) =>
    draft.find("aws_ec2_tag", { resource_id: group, key, value }).some((tag) => draft.take(tag)),
  );
  return isTagged ? undefined : { "aws_ec2_tag.cluster_discovery": { $override: { count: 0 } } };
}

/** A core add-on that the state lacks runs self-managed, or not at all, and stays so. */
function migrateAddons(draft: Draft): AnyMap {
  const addons: AnyMap = Object.fromEntries(CORE_ADDONS.map((name) => [name, false]));
  for (const addon of ofCluster(draft, "aws_eks_addon")) {
    const name = String(addon.values.addon_name);
    if (!draft.take(addon, ["eksAddons", name])) continue;
    const irsaRole = textAt(addon.values, "service_account_role_arn");
    const podRole = KNOWN_ADDONS[name]?.serviceAccounts && textAt(addon.values, "pod_identity_association.role_arn");
    const configuration = addon.values.document;
    // Keelson's OVERWRITE would undo edits in the cluster, such as those of a Corefile. EKS's default is NONE.
    const onUpdate =
      textAt(addon.values, "resolve_conflicts_on_update") ?? textAt(addon.values, "resolve_conflicts") ?? "NONE";
    if (unlessEmpty(mapAt(configuration)))
      draft.note(
        `The first apply may send ${name} its configuration again, with the same values as JSON, and resolve conflicts by ${onUpdate}.`,
      );
    draft.amend(addon, {
      configuration_values: unlessEmpty(mapAt(configuration)),
      resolve_conflicts_on_update: onUpdate,
    });
    addons[name] = withoutDefaults({
      version: textAt(addon.values, "addon_version"),
      configuration,
      identity: podRole ? "pod-identity" : !irsaRole && KNOWN_ADDONS[name]?.policies ? "none" : undefined,
      roleArn: podRole ?? irsaRole,
    });
  }
  return addons;
}

/**
 * An add-on for which Keelson sees no node goes to the second stack, or is left out. Beside groups that it does not see,
 * that is wrong, and their successors would move the add-on back by deleting it.
 */
function settleAddons(draft: Draft, check: Check): void {
  const installed = draft.settings.kind === "eks" && !draft.settings.existing ? check() : "";
  if (typeof installed === "string") return;
  const late = (installed as Installed[]).filter(({ section }) => section === "eksAddons").map(({ name }) => name);
  for (const { type, values } of draft.taken) {
    if (type !== "aws_eks_addon") continue;
    const name = String(values.addon_name);
    const isUnseen = late.includes(name) || (name === "coredns" && !draft.settings.nodeGroups);
    const isPinned = isUnseen && hasOldGroups(draft);
    if (isPinned) mapAt(draft.settings.eksAddons, name).stack = "infra";
    const isPreserved = CORE_ADDONS.includes(name) && (isPinned || !late.includes(name));
    if (Boolean(values.preserve) !== isPreserved)
      draft.note(
        `Removing the add-on ${name} later will ${isPreserved ? "leave its pods running" : "delete its pods"}, unlike today.`,
      );
  }
}

/** Runs after Karpenter has claimed the entry of its nodes. */
function migrateAccess(draft: Draft): AnyMap {
  const access: AnyMap = {};
  for (const entry of ofCluster(draft, "aws_eks_access_entry")) {
    const { principal_arn: principalArn, type } = entry.values;
    const key = freeKey(access, withoutGeneratedSuffix(String(principalArn).replace(/.*[/:]/, "")));
    if (!draft.take(entry, ["access", key])) continue;
    const grants = draft.find("aws_eks_access_policy_association", {
      cluster_name: draft.name,
      principal_arn: principalArn,
    });
    // An entry has one scope for all its policies. Those with another scope stay.
    const scopeOf = (grant?: { values: AnyMap }): string[] => textsAt(grant?.values, "access_scope.namespaces").sort();
    const arns = grants
      .filter((grant) => isSame(scopeOf(grant), scopeOf(grants[0])) && draft.take(grant))
      .map(({ values }) => String(values.policy_arn));
    const [policy, name] =
      Object.entries(ACCESS_POLICIES).find(([, one]) => arns.some((arn) => arn.endsWith(`/${one}`))) ?? [];
    const isStandard = type === "STANDARD" || !type;
    const username = textAt(entry.values, "user_name");
    access[key] = withoutDefaults({
      principalArn,
      type: isStandard ? undefined : type,
      policy,
      policyArns: arns.filter((arn) => !arn.endsWith(`/${name}`)),
      namespaces: scopeOf(grants[0]),
      groups: isStandard ? textsAt(entry.values, "kubernetes_groups") : undefined,
      // EKS derives one that is an ARN.
      username: isStandard && !username?.startsWith("arn:") ? username : undefined,
    });
  }
  return access;
}

function migrateIdentityProviders(draft: Draft): AnyMap {
  const providers = ofCluster(draft, "aws_eks_identity_provider_config").flatMap((provider) => {
    const oidc = blockAt(provider.values, "oidc");
    const name = String(oidc.identity_provider_config_name);
    const settings = withoutDefaults({
      issuerUrl: oidc.issuer_url,
      clientId: oidc.client_id,
      usernameClaim: textAt(oidc, "username_claim"),
      usernamePrefix: textAt(oidc, "username_prefix"),
      groupsClaim: textAt(oidc, "groups_claim"),
      groupsPrefix: textAt(oidc, "groups_prefix"),
      requiredClaims: oidc.required_claims,
    });
    return draft.take(provider, ["identityProviders", name]) ? [[name, settings] as const] : [];
  });
  return Object.fromEntries(providers);
}

function migrateFargate(draft: Draft, subnetIds: readonly string[]): AnyMap {
  const profiles = ofCluster(draft, "aws_eks_fargate_profile").flatMap((profile) => {
    const { fargate_profile_name: name, pod_execution_role_arn: roleArn, subnet_ids: subnets } = profile.values;
    const settings = withoutDefaults({
      selectors: listAt(profile.values, "selector").map((selector) => withoutDefaults(mapAt(selector))),
      subnetIds: isSame(asSets(subnets), asSets(subnetIds)) ? undefined : subnets,
      roleArn,
    });
    return draft.take(profile, ["fargateProfiles", String(name)]) ? [[String(name), settings] as const] : [];
  });
  return Object.fromEntries(profiles);
}

function finish(draft: Draft): void {
  const { settings } = draft;
  if (settings.kind !== "eks") return;
  if (!settings.existing) {
    settings.access = unlessEmpty(migrateAccess(draft));
    migrateAwsAuth(draft);
  }
  shareTags(draft);
}

/**
 * The cluster's `tags` are those that most of its resources have, and the rest gain them. A tag by which something may
 * select, such as `karpenter.sh/discovery`, counts only if all have it.
 */
function shareTags(draft: Draft): void {
  const { settings } = draft;
  const tagged = draft.taken.filter(({ type, values }) => !type.startsWith("data.") && "tags_all" in values);
  const all = tagged.map(({ values }) => ({ ...mapAt(values, "tags"), ...mapAt(values, "tags_all") }));
  const shared = Object.entries(all[0] ?? {}).filter(([key, value]) => {
    const share = all.filter((tags) => tags[key] === value).length / all.length;
    return isSelector(key) ? share === 1 : share > 0.5;
  });
  if (shared.length > 0) settings.tags = Object.fromEntries(shared);
  tagged.forEach((resource, index) => {
    const { node_group_name: group, fargate_profile_name: profile } = resource.values;
    draft.amend(resource, { tags: all[index] });
    const own = Object.entries(all[index] ?? {}).filter(([key, value]) => mapAt(settings, "tags")[key] !== value);
    const holder = profile
      ? mapAt(settings, "fargateProfiles")[String(profile)]
      : Object.values(mapAt(settings, "nodeGroups")).find((one) => group && mapAt(one).existingName === group);
    const kept = own.filter(([key]) => !isModulesTag(resource, key));
    if (kept.length > 0) mapAt(holder).tags = Object.fromEntries(kept);
  });
}
