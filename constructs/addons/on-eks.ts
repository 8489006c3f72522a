// What an add-on needs from AWS, as far as synth can tell. The rules and the construct both read it.
import type { EksFacts } from "../aws/eks/facts";
import { fargateTakes } from "../aws/eks/fargate";
import type { Identity } from "../aws/fields";
import { derivedName, derivedRoleName, type Naming } from "../aws/names";
import { partitionFor, type Partition } from "../aws/partition";
import { QUEUE_NAME_LIMIT } from "../aws/queue/schema";
import { valueAt } from "../core/maps";
import { stepsTo } from "../core/path";
import { known, UNKNOWN_TEXT } from "../core/tokens";
import type { Placed } from "../kubernetes/installable";
import { placementBeside, type GuardPlacement } from "../kubernetes/teardown/guard-objects";
import type { AddonCluster, AddonEvent } from "./definition";
import { contextOf, placesOf, statementsOf, type ChosenAddon, type Wiring } from "./plan";

function knownPartition(facts: EksFacts): Pick<Partition, "id" | "dnsSuffix"> {
  const region = known(facts.region);
  return region === undefined ? { id: UNKNOWN_TEXT, dnsSuffix: UNKNOWN_TEXT } : partitionFor(region);
}

/** What a definition is told of an EKS cluster. */
export function eksFactsFor(facts: EksFacts): Partial<AddonCluster> {
  const { region, accountId, capacity, addresses, isolated, network, name } = facts;
  return {
    ...{ region, accountId, isolated, partition: knownPartition(facts).id, ipFamily: addresses?.ipFamily },
    ...{ fargate: capacity?.fargate, autoMode: capacity?.autoMode !== undefined, vpcTags: network && { Name: name } },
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
