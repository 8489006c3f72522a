// Turns a definition and its settings into a chart with values. Every way of delivering an add-on starts here.
import { mergeValues, valueAt, type AnyMap } from "../core/maps";
import type { Identity, PolicyStatement } from "../aws/fields";
import { fargateCovers } from "../aws/eks/fargate";
import { ACCOUNT_ANNOTATION } from "../gcp/gke/workload-identity";
import { tolerationFor, type Taint, type Toleration } from "../kubernetes/fields";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import type { AddonChart, AddonCluster, AddonContext, AddonDefinition, AddonImage } from "./definition";
import type { AddonSettings } from "./settings";

/** Stands for what only an apply will know. Rules take it for a token, and it never reaches the output. */
export const UNKNOWN = "${TfToken[unknown]}";

export const IRSA_ANNOTATION = "eks.amazonaws.com/role-arn";

/** An add-on with its parsed settings. */
export interface ChosenAddon {
  readonly definition: AddonDefinition;
  readonly settings: AddonSettings & {
    /** Only in a fleet file. */
    readonly dependsOn?: readonly string[];
  };
  /** Its construct's path, where two copies of one add-on must be told apart. */
  readonly key?: string;
}

/** What is known of a cluster. Whatever is left out counts as unknown. */
export type KnownCluster = Pick<AddonCluster, "platform"> & Partial<AddonCluster>;

/** What the things made for an add-on add to its values. */
export interface Wiring {
  readonly mirrors?: Mirrors;
  readonly role?: { readonly identity: Identity; readonly arn: string };
  readonly queueUrl?: string;
  readonly googleServiceAccount?: string;
}

export interface AddonPlan {
  readonly chart: AddonChart;
  readonly releaseName: string;
  readonly namespace: string;
  readonly values: AnyMap;
}

export function contextOf(
  { definition, settings }: ChosenAddon,
  cluster: KnownCluster,
  { queueUrl = UNKNOWN, mirrors }: Wiring = {},
): AddonContext {
  const { name = UNKNOWN, kubernetesVersion = UNKNOWN, existing = true, addons = [], tolerations = [] } = cluster;
  const { platform, region = UNKNOWN, partition = UNKNOWN, accountId = UNKNOWN, vpcId = UNKNOWN, vpcTags } = cluster;
  return {
    options: settings,
    cluster: {
      platform,
      name,
      kubernetesVersion,
      existing,
      addons,
      tolerations,
      region,
      partition,
      accountId,
      vpcId,
      vpcTags,
      fargate: cluster.fargate,
      ipFamily: cluster.ipFamily,
      isolated: cluster.isolated,
      autoMode: cluster.autoMode,
      isMonitored: cluster.isMonitored,
      project: cluster.project,
      autopilot: cluster.autopilot,
    },
    namespace: settings.namespace ?? definition.namespace,
    releaseName: settings.releaseName ?? definition.name,
    overrides: settings.values,
    queueUrl,
    mirrored: (image) => mirrored(image, mirrors?.images),
  };
}

export function planAddon(addon: ChosenAddon, cluster: KnownCluster, wiring: Wiring = {}): AddonPlan {
  const { definition, settings } = addon;
  const context = contextOf(addon, cluster, wiring);
  const derived = definition.values?.(context) ?? {};
  return {
    chart: {
      repository: mirrored(definition.chart.repository, wiring.mirrors?.charts),
      name: definition.chart.name,
      version: settings.version ?? definition.chart.version,
    },
    releaseName: context.releaseName,
    namespace: context.namespace,
    values: mergeValues(
      derived,
      cluster.isMonitored ? definition.scrapeValues?.(context) : undefined,
      fargateCovers(cluster.fargate ?? [], context.namespace) ? definition.fargateValues : undefined,
      ...accountValues(addon, wiring),
      ...schedulingValues(addon, settings.tolerations ?? context.cluster.tolerations, derived),
      ...(definition.images ?? []).flatMap((image) => imageValues(image, wiring.mirrors)),
      settings.values,
    ),
  };
}

export function serviceAccountOf({ definition, settings }: ChosenAddon): string | undefined {
  return definition.serviceAccount && (settings.serviceAccount.name ?? definition.serviceAccount.name);
}

/** The add-on's own statements and the user's, without those for its queue. */
export function statementsOf(addon: ChosenAddon, cluster: KnownCluster): PolicyStatement[] {
  return [...(addon.definition.statements?.(contextOf(addon, cluster)) ?? []), ...addon.settings.statements];
}

/** What a pod must tolerate to find a node, given the taints of each group: nothing, while one group is open to all. */
export function tolerationsForGroups(groups: readonly (readonly Taint[])[]): Toleration[] {
  const barriers = groups.map((taints) => taints.filter(({ effect }) => effect !== "PreferNoSchedule"));
  if (barriers.some((taints) => taints.length === 0)) return [];
  return [...new Map(barriers.flat().map((taint) => [JSON.stringify(taint), tolerationFor(taint)])).values()];
}

export function stepsTo(path: string): string[] {
  return path.split(".").filter(Boolean);
}

function nested(path: string, value: unknown): AnyMap {
  return stepsTo(path).reduceRight((inner, key) => ({ [key]: inner }), value) as AnyMap;
}

function accountValues(addon: ChosenAddon, { role, googleServiceAccount }: Wiring): AnyMap[] {
  const { definition, settings } = addon;
  if (definition.serviceAccount === undefined) return [];
  const create = !settings.serviceAccount.existing;
  const annotated = create && role?.identity === "irsa" && { annotations: { [IRSA_ANNOTATION]: role.arn } };
  const bound = googleServiceAccount && { annotations: { [ACCOUNT_ANNOTATION]: googleServiceAccount } };
  const account = nested(definition.serviceAccount.at, {
    create,
    name: serviceAccountOf(addon),
    ...annotated,
    ...bound,
  });
  if (role === undefined) return [account];
  // Credentials are wired into a pod when it starts, so another role or mechanism must restart it.
  const credentials = [role.identity, settings.roleArn ?? settings.roleName].filter(Boolean).join(" ");
  const { podAnnotationsAt = `${definition.pods?.[0] ?? ""}.podAnnotations` } = definition.serviceAccount;
  return [account, nested(podAnnotationsAt, { "keelson/identity": credentials })];
}

function schedulingValues(
  { definition, settings }: ChosenAddon,
  added: readonly Toleration[],
  derived: AnyMap,
): AnyMap[] {
  const { nodeSelector } = settings;
  if (nodeSelector === undefined && added.length === 0) return [];
  return (definition.pods ?? [""]).map((at) => {
    const own = (valueAt(derived, [...stepsTo(at), "tolerations"]) ?? []) as Toleration[];
    return nested(at, {
      ...(nodeSelector && { nodeSelector }),
      ...(added.length > 0 && { tolerations: [...own, ...added] }),
    });
  });
}

function imageValues({ name, at, registryAt }: AddonImage, mirrors?: Mirrors): AnyMap[] {
  const image = mirrored(name, mirrors?.images);
  if (image === name) return [];
  if (registryAt === undefined) return [nested(at, image)];
  const [host, ...path] = image.split("/");
  return [nested(registryAt, host), nested(at, path.join("/"))];
}
