// What an add-on needs from AWS, as far as synth can tell. The rules and the construct both read it.
import { isToken, known } from "../core/tokens";
import type { Identity } from "../aws/fields";
import { derivedName, derivedRoleName, type Naming } from "../aws/names";
import { partitionFor, type Partition } from "../aws/partition";
import { BUILT_IN_TAINTS } from "../aws/eks/auto-mode";
import type { EksFacts } from "../aws/eks/facts";
import { fargateTakes } from "../aws/eks/fargate";
import { QUEUE_NAME_LIMIT } from "../aws/queue/schema";
import { valueAt } from "../core/maps";
import { placementBeside, type Placement } from "../kubernetes/teardown/guard-objects";
import type { AddonEvent } from "./definition";
import {
  contextOf,
  planAddon,
  stepsTo,
  statementsOf,
  tolerationsForGroups,
  UNKNOWN,
  type ChosenAddon,
  type KnownCluster,
  type Wiring,
} from "./plan";

/** An EKS cluster, without anything that Terraform must look up. */
export interface EksSite {
  readonly facts: EksFacts;
  /** The cluster's own choice. */
  readonly identity: Identity;
  /** The account's ID, when the user gave it. */
  readonly accountId?: string;
}

function knownPartition(facts: EksFacts): Pick<Partition, "id" | "dnsSuffix"> {
  const region = known(facts.region);
  return region === undefined ? { id: UNKNOWN, dnsSuffix: UNKNOWN } : partitionFor(region);
}

export function knownEksCluster({ facts, accountId }: EksSite): KnownCluster {
  const groups = Object.values(facts.capacity?.nodeGroups ?? {}).filter(
    ({ desired, isWindows }) => !isWindows && (isToken(desired) || desired > 0),
  );
  const builtIn = facts.capacity?.autoMode?.builtInPools ?? [];
  return {
    platform: "eks",
    name: facts.name,
    kubernetesVersion: facts.kubernetesVersion,
    existing: facts.capacity === undefined,
    tolerations: tolerationsForGroups([
      ...groups.map(({ taints }) => taints),
      ...builtIn.map((pool) => BUILT_IN_TAINTS[pool]),
    ]),
    region: facts.region,
    partition: knownPartition(facts).id,
    accountId,
    fargate: facts.capacity?.fargate,
    ipFamily: facts.addresses?.ipFamily,
    isolated: facts.isolated,
    autoMode: facts.capacity?.autoMode !== undefined,
    vpcTags: facts.network && { Name: facts.name },
  };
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

/** Where an add-on's teardown guard runs: wherever its controller can. */
export function guardPlacement(addon: ChosenAddon, site: EksSite): Placement & { podNamespace?: string } {
  const cluster = knownEksCluster(site);
  const { namespace, values } = planAddon(addon, cluster);
  const placement = placementBeside(valueAt(values, stepsTo(addon.definition.pods?.[0] ?? "")), cluster);
  if (!runsOnFargate(addon, site.facts) || fargateTakes(site.facts, "kube-system")) return placement;
  const podLabels = fargateTakes(site.facts, namespace)
    ? undefined
    : addon.definition.workloads?.(contextOf(addon, cluster))[0]?.selector;
  return { ...placement, podNamespace: namespace, podLabels };
}

export function identityOf(addon: ChosenAddon, { facts, identity }: EksSite): Identity | "none" {
  return addon.settings.identity ?? (runsOnFargate(addon, facts) ? "irsa" : identity);
}

/** How Keelson gives the add-on a role, or `undefined` when it gives it none. */
export function grantedIdentity(addon: ChosenAddon, site: EksSite): Identity | undefined {
  const { definition, settings } = addon;
  const identity = identityOf(addon, site);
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
export function predictedWiring(addon: ChosenAddon, site: EksSite): Wiring {
  const { facts, accountId = UNKNOWN } = site;
  const { id: partition, dnsSuffix } = knownPartition(facts);
  const identity = grantedIdentity(addon, site);
  const arn =
    addon.settings.roleArn ?? `arn:${partition}:iam::${accountId}:role/${roleNaming(addon, facts).name ?? UNKNOWN}`;
  return {
    role: identity && { identity, arn },
    queueUrl: `https://sqs.${facts.region}.${dnsSuffix}/${accountId}/${queueNaming(addon, facts).name ?? UNKNOWN}`,
  };
}
