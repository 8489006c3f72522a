// Turns a definition and its settings into a chart with values. Every way of delivering an add-on starts here.
import * as z from "zod";
import { fargateCovers } from "../aws/eks/fargate";
import type { Identity, PolicyStatement } from "../aws/fields";
import {
  isMap,
  isSame,
  known,
  mergeValues,
  stepsTo,
  UNKNOWN_TEXT,
  valueAt,
  withoutValue,
  withValue,
  type AnyMap,
  type Path,
} from "../core";
import { ACCOUNT_ANNOTATION } from "../gcp/gke/workload-identity";
import type { Toleration } from "../kubernetes/fields";
import { setPath } from "../kubernetes/helm/schema";
import type { Ordered } from "../kubernetes/installable";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import { OS } from "../kubernetes/scheduling/labels";
import type { ChartPod } from "../kubernetes/scheduling/placement";
import type { AddonChart, AddonCluster, AddonContext, AddonDefinition, AddonImage } from "./definition";
import type { AddonSettings } from "./settings";

export const IRSA_ANNOTATION = "eks.amazonaws.com/role-arn";

/** An add-on with its parsed settings. */
export interface ChosenAddon {
  readonly definition: AddonDefinition;
  readonly settings: Ordered<AddonSettings>;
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

const UNKNOWN_CLUSTER: Omit<AddonCluster, "platform"> = {
  ...{ name: UNKNOWN_TEXT, kubernetesVersion: UNKNOWN_TEXT, existing: true, addons: [], tolerations: [] },
  ...{ region: UNKNOWN_TEXT, partition: UNKNOWN_TEXT, accountId: UNKNOWN_TEXT, vpcId: UNKNOWN_TEXT },
};

export function contextOf(
  { definition, settings }: ChosenAddon,
  cluster: KnownCluster,
  { queueUrl = UNKNOWN_TEXT, mirrors }: Wiring = {},
): AddonContext {
  const given = Object.entries(cluster).filter(([, value]) => value !== undefined);
  const isClosed = cluster.autopilot && definition.namespace === "kube-system";
  return {
    options: settings,
    cluster: { ...UNKNOWN_CLUSTER, platform: cluster.platform, ...Object.fromEntries(given) },
    namespace: settings.namespace ?? (isClosed ? definition.name : definition.namespace),
    version: known(settings.version) ?? definition.chart.version,
    releaseName: settings.releaseName ?? definition.name,
    overrides: settings.values,
    queueUrl,
    mirrored: (image) => mirrored(image, mirrors?.images),
  };
}

export function planAddon(addon: ChosenAddon, cluster: KnownCluster, wiring: Wiring = {}): AddonPlan {
  const { definition, settings } = addon;
  const context = contextOf(addon, cluster, wiring);
  const derived = derivedValues(addon, cluster, wiring);
  return {
    chart: {
      repository: mirrored(definition.chart.repository, wiring.mirrors?.charts),
      name: definition.chart.name,
      version: settings.version ?? definition.chart.version,
    },
    releaseName: context.releaseName,
    namespace: context.namespace,
    values: mergeValues(
      ...(cluster.windows ? placesOf(definition).map((at) => nested(at, { nodeSelector: { [OS]: "linux" } })) : []),
      derived,
      ...accountValues(addon, wiring),
      ...schedulingValues(addon, settings.tolerations ?? context.cluster.tolerations, derived),
      ...(definition.images ?? []).flatMap((image) => imageValues(image, wiring.mirrors)),
      settings.values,
    ),
  };
}

/** The definition's own values for a cluster, without those of `chartDefaults`. */
export function derivedValues(addon: ChosenAddon, cluster: KnownCluster, wiring: Wiring = {}): AnyMap {
  const { definition, settings } = addon;
  const context = contextOf(addon, cluster, wiring);
  const values = mergeValues(
    definition.values?.(context),
    cluster.isMonitored ? definition.scrapeValues?.(context) : undefined,
    fargateCovers(cluster.fargate ?? [], context.namespace) ? definition.fargateValues : undefined,
  );
  return settings.chartDefaults.map(setPath).reduce(withoutValue, values);
}

/** The values that an option sets, if `chartDefaults` leaves all of them to the chart. */
export function overruledValues(addon: ChosenAddon, cluster: KnownCluster, option: string): Path[] {
  const { definition, settings } = addon;
  const schema = definition.options?.[option];
  if (schema === undefined || settings.chartDefaults.length === 0) return [];
  const derive = (changes: AnyMap): AnyMap =>
    derivedValues({ definition, settings: { ...settings, ...changes } }, cluster);
  const [kept, all] = [derive({}), derive({ chartDefaults: [] })];
  const usual = derive({ chartDefaults: [], [option]: z.safeParse(schema, undefined).data });
  const paths = leafPaths(all).filter((path) => !isSame(valueAt(all, path), valueAt(usual, path)));
  return paths.every((path) => valueAt(kept, path) === undefined) ? paths : [];
}

/** Helm replaces a list whole, so a list is a leaf. */
export function leafPaths(value: unknown, above: Path = []): Path[] {
  return isMap(value) ? Object.entries(value).flatMap(([key, item]) => leafPaths(item, [...above, key])) : [above];
}

/** The add-ons that one requires, each with the version that goes with its own. */
export function companionsOf(
  addon: ChosenAddon,
  cluster: KnownCluster,
): { definition: AddonDefinition; version?: string }[] {
  const { definition, settings } = addon;
  const context = contextOf(addon, cluster);
  const versions = definition.companionVersions?.(context.version);
  return (definition.requires?.(settings, context.cluster) ?? []).map((one) => ({
    definition: one,
    version: versions?.[one.name],
  }));
}

export function serviceAccountOf({ definition, settings }: ChosenAddon): string | undefined {
  return definition.serviceAccount && (settings.serviceAccount.name ?? definition.serviceAccount.name);
}

/** The add-on's own statements and the user's, without those for its queue. */
export function statementsOf(addon: ChosenAddon, cluster: KnownCluster): PolicyStatement[] {
  return [...(addon.definition.statements?.(contextOf(addon, cluster)) ?? []), ...addon.settings.statements];
}

export function podsOf({ pods = [""] }: AddonDefinition): ChartPod[] {
  return pods.map((pod) => (typeof pod === "string" ? { at: pod } : pod));
}

/** The values under which `nodeSelector` and `tolerations` go. */
export function placesOf(definition: AddonDefinition): string[] {
  return [...new Set(podsOf(definition).map(({ at }) => at))];
}

function nested(path: string, value: unknown): AnyMap {
  return withValue({}, stepsTo(path), value) as AnyMap;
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
  const { podAnnotationsAt = `${placesOf(definition)[0] ?? ""}.podAnnotations` } = definition.serviceAccount;
  return [account, nested(podAnnotationsAt, { "keelson/identity": credentials })];
}

interface MovedValue {
  readonly from: Path;
  readonly to: Path;
  readonly value: unknown;
}

/** The values that wire a chart's service account, each with the add-on's own setting that takes its place. */
export function accountSettingsIn(
  { serviceAccount }: AddonDefinition,
  values: unknown,
  platform: "eks" | "gke",
): MovedValue[] {
  if (serviceAccount === undefined) return [];
  const read = (steps: Path, to: Path, change = (value: unknown): unknown => value): MovedValue[] => {
    const from = [...stepsTo(serviceAccount.at), ...steps];
    const value = change(valueAt(values, from));
    return value ? [{ from, to, value }] : [];
  };
  return [
    ...read(["name"], ["serviceAccount", "name"]),
    ...read(["create"], ["serviceAccount", "existing"], (create) => create === false),
    ...(platform === "gke"
      ? read(["annotations", ACCOUNT_ANNOTATION], ["googleServiceAccount"])
      : [
          ...read(["annotations", IRSA_ANNOTATION], ["identity"], (arn) => arn && "irsa"),
          ...read(["annotations", IRSA_ANNOTATION], ["roleArn"]),
        ]),
  ];
}

function schedulingValues(
  { definition, settings }: ChosenAddon,
  added: readonly Toleration[],
  derived: AnyMap,
): AnyMap[] {
  const { nodeSelector } = settings;
  if (nodeSelector === undefined && added.length === 0) return [];
  return placesOf(definition).map((at) => {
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
