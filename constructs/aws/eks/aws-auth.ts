// The mappings of the aws-auth ConfigMap as access entries, by the limits in EKS's user guide ("Create access entries").
// An entry overrides its principal's mapping, so one that would give less is not made: the mapping then stays in force.
import { listOf, mapAt, mergeValues, type AnyMap } from "../../core";
import { parseAppliedYaml } from "../../core/yaml";
import { manifestsOn } from "../../kubernetes/helm/migration";
import {
  blockAt,
  freeKey,
  textAt,
  textsAt,
  withoutDefaults,
  type Draft,
  type StateResource,
} from "../../terraform/migration";
import { hasUnknown } from "../../terraform/read/unknown";
import { withoutGeneratedSuffix } from "../iam/migration";
import { nodeEntryType, RESERVED_USERNAME, type AccessEntrySpec } from "./access";

const CONFIG_MAPS = ["kubernetes_config_map", "kubernetes_config_map_v1", "kubernetes_config_map_v1_data"];
const PRINCIPAL = /^arn:[\w-]+:iam::\d{12}:((role|user)\/\S+|root)$/;
const NODE_NAME = "system:node:{{EC2PrivateDNSName}}";
const NODE_GROUPS = ["system:bootstrappers", "system:nodes", "eks:kube-proxy-windows"];

interface Mapping {
  readonly arn: string;
  readonly username: string;
  readonly groups: readonly string[];
}

/** Adds to `access`. The old configuration forgets the ConfigMap, which destroying its resource would empty. */
export function migrateAwsAuth(draft: Draft): void {
  const resources = configMapsOn(draft);
  const hasAdmin = Object.values(mapAt(draft.settings.access)).some((one) => mapAt(one).policy === "cluster-admin");
  if (resources.length === 0 && !hasAdmin && !hasCreatorEntry(draft))
    draft.note(
      "The state shows no administrator of the cluster, and Keelson's second stack needs one. Unless your deployer has an entry or a mapping from elsewhere, set callerIsAdmin to true.",
    );
  if (resources.length === 0) return;
  for (const { resource } of resources) draft.forget(resource);
  if (textAt(draft.cluster.values, "access_config.authentication_mode") === "API")
    return draft.note("The cluster no longer reads aws-auth, so its mappings get no access entries.");

  // A module may create the ConfigMap and ignore its data, which a second resource then manages. That one comes last.
  const data = mergeValues(...resources.map(({ data }) => data));
  const [roles = [], users = [], accounts = []] = ["mapRoles", "mapUsers", "mapAccounts"].map((key) => {
    const text = textAt(data, key) ?? "[]";
    const [list] = hasUnknown(text) ? [] : parseAppliedYaml(text);
    if (!Array.isArray(list)) draft.note(`${key} of aws-auth is sensitive or is no list, so it stays there alone.`);
    return Array.isArray(list) ? (list as unknown[]) : [];
  });
  // Of two mappings for one principal, in any case, the authenticator keeps the last, and asks mapRoles first.
  const all = [...users.map((one) => mappingOf(one, "userarn")), ...roles.map((one) => mappingOf(one, "rolearn"))];
  const mappings = new Map(all.flatMap((one) => (one ? [[one.arn.toLowerCase(), one] as const] : [])));
  if (all.includes(undefined))
    draft.note("A mapping of mapRoles without rolearn, or of mapUsers without userarn, is ignored and gets no entry.");
  const before = Object.keys(mapAt(draft.settings.access)).length;
  for (const mapping of mappings.values()) {
    const why = convert(draft, mapping);
    if (why) draft.note(`${mapping.arn} stays in aws-auth, without an entry of Keelson's. ${why}`);
  }
  if (accounts.length > 0)
    draft.note(
      `mapAccounts stays in aws-auth: an access entry is for one role or user, and not for all of ${listOf(accounts.map(String), "or")}.`,
    );
  if (Object.keys(mapAt(draft.settings.access)).length > before)
    draft.note(
      'The mappings of aws-auth become entries under "access", with the policy cluster-admin in place of system:masters. If the apply finds that an entry exists, remove it there. If EKS calls a principal invalid, it is deleted or its ARN lacks a path. Its mapping holds meanwhile.',
    );
  draft.note(
    'aws-auth keeps its mappings, and nothing manages it. Removing an entry puts its mapping back in force, so delete the mapping too. Once "aws eks list-access-entries" shows everyone, remove authenticationMode, and EKS stops reading aws-auth for good.',
  );
}

function configMapsOn(draft: Draft): { resource: StateResource; data: AnyMap }[] {
  const typed = CONFIG_MAPS.flatMap((type) => draft.onCluster(type));
  return [
    ...manifestsOn(draft).filter(({ body }) => body.kind === "ConfigMap"),
    ...typed.map((resource) => ({ resource, body: resource.values })),
  ]
    .filter(({ body }) => textAt(body, "metadata.name") === "aws-auth")
    .filter(({ body }) => textAt(body, "metadata.namespace") === "kube-system")
    .map(({ resource, body }) => ({ resource, data: mapAt(body, "data") }));
}

/** The authenticator reads keys in any case, and groups only from a list. */
function mappingOf(item: unknown, arnKey: string): Mapping | undefined {
  const fields = Object.fromEntries(Object.entries(mapAt(item)).map(([key, value]) => [key.toLowerCase(), value]));
  const arn = textAt(fields, arnKey);
  const listed = Array.isArray(fields.groups) ? textsAt(fields, "groups") : [];
  // Everyone who signs in has this group.
  const groups = [...new Set(listed)].filter((group) => group !== "system:authenticated");
  return arn === undefined ? undefined : { arn, username: textAt(fields, "username") ?? "", groups };
}

/** Gives a mapping its entry, or says why it gets none. It says nothing of one whose principal has an entry anyway. */
function convert(draft: Draft, mapping: Mapping): string | undefined {
  const { arn, groups } = mapping;
  const { settings, name: cluster_name } = draft;
  const isAmong = (type: string, field: string): boolean =>
    draft.find(type, { cluster_name }).some(({ values }) => isSameRole(String(values[field]), arn));
  if (isAmong("aws_eks_access_entry", "principal_arn")) return undefined;
  // EKS makes these entries itself, also when a cluster changes its mode.
  if (isAmong("aws_eks_node_group", "node_role_arn")) return undefined;
  if (isAmong("aws_eks_fargate_profile", "pod_execution_role_arn")) return undefined;
  if (!PRINCIPAL.test(arn) || arn.includes("*")) return "An entry needs the ARN of one role or user.";

  const principalArn = knownRoles(draft).find((one) => isSameRole(one, arn));
  const name = (principalArn ?? arn).replace(/.*[/:]/, "");
  const isHere = arn.includes(`::${String(settings.accountId)}:`);
  if (arn !== withoutPath(arn))
    return "aws-auth matches no role by an ARN with a path, so an entry would let it in anew.";
  if (name.startsWith("AWSServiceRoleFor")) return "EKS takes no entry for a service-linked role.";
  if (mayHaveCreated(draft, arn))
    return "It ran the old configuration. If it also created the cluster, EKS gives it an administrator's entry, and would refuse a second.";

  if (groups.includes("system:nodes") && !isHere) return "A node's entry needs a role of the cluster's account.";
  const entry = groups.includes("system:nodes") ? nodeEntry(draft, mapping, name) : standardEntry(draft, mapping);
  if (typeof entry === "string") return entry;
  const karpenter = mapAt(settings.karpenter);
  if (entry.type === "EC2_LINUX" && karpenterRole(draft) === name) return void delete karpenter.createAccessEntry;

  const key = freeKey(mapAt(settings.access), withoutGeneratedSuffix(name));
  let principal: unknown = principalArn ?? arn;
  // Identity Center puts its roles under a path that depends on its region.
  if (principalArn === undefined && name.startsWith("AWSReservedSSO_")) {
    if (!isHere) return "An entry needs its ARN with the path, which only its own account can look up.";
    const lookup = { infra: { data: { aws_iam_role: { [key]: { name } } } } };
    settings.terraform = mergeValues(mapAt(settings.terraform), lookup);
    principal = { $terraform: `data.aws_iam_role.${key}.arn` };
  }
  settings.access = { ...mapAt(settings.access), [key]: withoutDefaults({ principalArn: principal, ...entry }) };
  return undefined;
}

function nodeEntry(draft: Draft, { username, groups }: Mapping, role: string): Partial<AccessEntrySpec> | string {
  const type = nodeEntryType(groups);
  const isSelfManaged = draft.find("aws_iam_instance_profile", { role }).length > 0 || karpenterRole(draft) === role;
  if (type === "FARGATE_LINUX" || !isSelfManaged)
    return `The state does not show its nodes. EKS makes the entry of a managed group or a Fargate profile. For other nodes, add one of type ${type}.`;
  if (username !== NODE_NAME) return `A node's entry has the user name ${NODE_NAME}, and its nodes go by another.`;
  const others = groups.filter((group) => !NODE_GROUPS.includes(group));
  return others.length > 0 ? `A node's entry cannot join ${listOf(others, "or")}.` : { type };
}

function standardEntry(draft: Draft, { arn, username, groups }: Mapping): Partial<AccessEntrySpec> | string {
  const refused = groups.filter((group) => /^(system|eks):|\{\{/.test(group));
  const isNameRefused =
    RESERVED_USERNAME.test(username) || username.replace(/(?<=:.*)\{\{SessionName(Raw)?\}\}/g, "").includes("{{");
  const entry = {
    groups: groups.filter((group) => !refused.includes(group)),
    username: isNameRefused ? undefined : username || undefined,
  };
  if (groups.includes("system:masters")) {
    if (isNameRefused) draft.note(`EKS refuses the user name ${username}, so Kubernetes will know ${arn} by its ARN.`);
    return { policy: "cluster-admin", ...entry };
  }
  if (refused.length > 0) return `An entry cannot join ${listOf(refused, "or")}.`;
  return isNameRefused ? `An entry cannot have the user name ${username}, which role bindings may name.` : entry;
}

function karpenterRole({ settings }: Draft): string | undefined {
  return (textAt(settings, "karpenter.nodeRoleName") ?? textAt(settings, "karpenter.nodeRoleArn"))?.replace(/.*\//, "");
}

/** Whether EKS has given the cluster's creator an entry, or will when the mode changes. */
function hasCreatorEntry({ cluster }: Draft): boolean {
  const config = blockAt(cluster.values, "access_config");
  return config.bootstrap_cluster_creator_admin_permissions !== false || config.authentication_mode === "CONFIG_MAP";
}

/** A state does not say who created the cluster, but it may say who applied it last. */
function mayHaveCreated(draft: Draft, arn: string): boolean {
  const callers = ["data.aws_caller_identity", "data.aws_iam_session_context"]
    .flatMap((type) => draft.find(type))
    .map(({ values }) => String(values.arn).replace(/:sts::(\d+):assumed-role\/([^/]+)\/.*/, ":iam::$1:role/$2"));
  return hasCreatorEntry(draft) && callers.some((caller) => isSameRole(caller, arn));
}

/** The ARNs, with their paths, of the roles that the state makes or looks up. */
function knownRoles(draft: Draft): string[] {
  return ["aws_iam_role", "data.aws_iam_role", "data.aws_iam_roles", "data.aws_iam_session_context"]
    .flatMap((type) => draft.find(type))
    .flatMap(({ values }) => ["arn", "arns", "issuer_arn"].flatMap((field) => textsAt(values, field)));
}

function isSameRole(a: string, b: string): boolean {
  return withoutPath(a).toLowerCase() === withoutPath(b).toLowerCase();
}

/** A role's ARN as aws-auth has it. */
function withoutPath(arn: string): string {
  return arn.replace(/:role\/.*\//, ":role/");
}
