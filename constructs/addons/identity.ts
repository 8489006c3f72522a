import type { EksFacts } from "../aws/eks/facts";
import { fargateTakes } from "../aws/eks/fargate";
import type { Identity } from "../aws/fields";
import { derivedName, derivedRoleName, partitionFor, type Naming, type Partition } from "../aws/names";
import { QUEUE_NAME_LIMIT } from "../aws/queue/schema";
import { isToken, known, stepsTo, UNKNOWN_TEXT, valueAt } from "../core";
import { readSecrets, type GoogleGrant } from "../gcp/gke/workload-identity";
import type { Placed } from "../kubernetes/installable";
import { placementBeside, type GuardPlacement } from "../kubernetes/teardown/guard";
import { CLOUD_DNS_ZONE, type AddonCluster, type AddonContext, type AddonEvent } from "./definition";
import { contextOf, placesOf, statementsOf, type ChosenAddon, type Wiring } from "./plan";
import type { GkeWorkloadRoleSpec } from "./workload-roles/schema";

// What an add-on needs from AWS, as far as synth can tell. The rules and the construct both read it.

function knownPartition(facts: EksFacts): Pick<Partition, "id" | "dnsSuffix"> {
  const region = known(facts.region);
  return region === undefined ? { id: UNKNOWN_TEXT, dnsSuffix: UNKNOWN_TEXT } : partitionFor(region);
}

/** The facts of an EKS cluster that an add-on's definition can read. */
export function eksFactsFor(facts: EksFacts): Partial<AddonCluster> {
  const { region, accountId, capacity, addresses, isolated, network, name } = facts;
  return {
    ...{ region, accountId, isolated, partition: knownPartition(facts).id, ipFamily: addresses?.ipFamily },
    ...{ fargate: capacity?.fargate, autoMode: capacity?.autoMode !== undefined, vpcTags: network && { Name: name } },
    existingAutoMode: facts.existingAutoMode,
    ...{ eksAddons: facts.eksAddons, hasNodeGroups: capacity && Object.keys(capacity.nodeGroups).length > 0 },
  };
}

/** Where an add-on's teardown guard runs: wherever its controller can. */
export function guardPlacement(
  addon: ChosenAddon,
  facts: EksFacts,
  { values, placement }: Omit<Placed, "pods">,
): GuardPlacement {
  const beside = placementBeside(valueAt(values, stepsTo(placesOf(addon.definition)[0] ?? "")), placement);
  if (!runsOnFargate(addon, facts) || fargateTakes(facts, "kube-system")) return beside;
  const context = contextOf(addon, { platform: "eks" });
  const { namespace } = context;
  const podLabels = fargateTakes(facts, namespace) ? undefined : addon.definition.workloads?.(context)[0]?.selector;
  return { ...beside, podNamespace: namespace, podLabels };
}

export function eventsOf(addon: ChosenAddon): Record<string, AddonEvent> {
  return addon.definition.events?.(contextOf(addon, { platform: "eks" })) ?? {};
}

export function needsRole(addon: ChosenAddon): boolean {
  return statementsOf(addon, { platform: "eks" }).length > 0 || Object.keys(eventsOf(addon)).length > 0;
}

export function runsOnFargate(addon: ChosenAddon, facts: EksFacts): boolean {
  const context = contextOf(addon, { platform: "eks" });
  return fargateTakes(facts, context.namespace, addon.definition.workloads?.(context)[0]?.selector);
}

export function identityOf(addon: ChosenAddon, facts: EksFacts): Identity | "none" {
  return addon.settings.identity ?? (runsOnFargate(addon, facts) ? "irsa" : facts.identity);
}

/** How Keelson gives the add-on a role, or `undefined` when it gives it none. */
export function grantedIdentity(addon: ChosenAddon, facts: EksFacts): Identity | undefined {
  const { definition, settings } = addon;
  const identity = identityOf(addon, facts);
  if (identity === "none" || definition.serviceAccount === undefined) return undefined;
  // Under IRSA the role is an annotation on the service account, which is then someone else's to write.
  if (identity === "irsa" && settings.serviceAccount.existing) return undefined;
  return settings.roleArn !== undefined || needsRole(addon) ? identity : undefined;
}

export function roleNaming({ definition, settings }: ChosenAddon, facts: EksFacts): Naming {
  return settings.roleName
    ? { name: settings.roleName }
    : derivedRoleName(facts, settings.releaseName ?? definition.name);
}

export function queueNaming({ definition, settings }: ChosenAddon, facts: EksFacts): Naming {
  return derivedName(facts.name, (settings.releaseName ?? definition.name).replaceAll(".", "-"), QUEUE_NAME_LIMIT);
}

/** The role's ARN and the queue's URL as they will be, for files that are written before either exists. */
export function predictedWiring(addon: ChosenAddon, facts: EksFacts): Wiring {
  const { accountId = UNKNOWN_TEXT } = facts;
  const { id: partition, dnsSuffix } = knownPartition(facts);
  const identity = grantedIdentity(addon, facts);
  const arn =
    addon.settings.roleArn ??
    `arn:${partition}:iam::${accountId}:role/${roleNaming(addon, facts).name ?? UNKNOWN_TEXT}`;
  return {
    role: identity && { identity, arn },
    queueUrl: `https://sqs.${facts.region}.${dnsSuffix}/${accountId}/${queueNaming(addon, facts).name ?? UNKNOWN_TEXT}`,
  };
}

// What add-ons and workload roles need from Google Cloud. The rules and the constructs both read it.

export function grantsOf(addon: ChosenAddon): GoogleGrant[] {
  return addon.definition.grants?.(contextOf(addon, { platform: "gke" })) ?? [];
}

/** Whether Keelson binds the add-on to a Google service account. One that exists keeps its own annotation. */
export function getsGoogleAccount(addon: ChosenAddon): boolean {
  const { definition, settings } = addon;
  if (settings.identity === "none" || !definition.serviceAccount || settings.serviceAccount.existing) return false;
  return settings.googleServiceAccount !== undefined || grantsOf(addon).length > 0;
}

/**
 * Rules ask only whether the Google service account's email is a token. For a new account, the project stands in: it is
 * a token in the same cases.
 */
export function predictedAccount(addon: ChosenAddon, { platform, project }: AddonCluster): Wiring {
  const isBound = platform === "gke" && getsGoogleAccount(addon);
  return { googleServiceAccount: isBound ? (addon.settings.googleServiceAccount ?? project) : undefined };
}

export function grantsOfRole({ roles, secrets, buckets }: GkeWorkloadRoleSpec): GoogleGrant[] {
  return [
    ...roles.map((role): GoogleGrant => ({ role, on: "project" })),
    ...readSecrets(secrets),
    ...Object.entries(buckets).map(([name, role]): GoogleGrant => ({ role, on: "bucket", name })),
  ];
}

/**
 * Sorts the names under a key that takes both clouds' resources. On GKE, a name is Google's if it has Google's form. A
 * token is too, unless the add-on brings its own credentials, which is how it reaches AWS from there.
 */
export function byCloud(
  names: readonly string[],
  googleForm: RegExp,
  { cluster, options }: AddonContext<object>,
): { aws: string[]; google: string[] } {
  const hasOwnCredentials = "identity" in options && options.identity === "none";
  const isGoogle = (name: string): boolean =>
    cluster.platform === "gke" && (isToken(name) ? !hasOwnCredentials : googleForm.test(name));
  return { aws: names.filter((name) => !isGoogle(name)), google: names.filter(isGoogle) };
}

export function dnsZonesOf(context: AddonContext<{ zones: string[] }>): { aws: string[]; google: string[] } {
  return byCloud(context.options.zones, CLOUD_DNS_ZONE, context);
}
