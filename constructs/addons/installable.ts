// Turns add-ons and workload roles into installables.
import { isEks, type EksFacts, type EksInstallable } from "../aws/eks/facts";
import type { Identity } from "../aws/fields";
import { derivedRoleName, type Naming } from "../aws/names";
import { isToken, quote, runRules, stepsTo, unlessEmpty, valueAt, type AnyMap } from "../core";
import type { GkePlatform } from "../gcp/gke/schema";
import type { Platform } from "../kubernetes/cluster";
import type { Toleration } from "../kubernetes/fields";
import { nameOf } from "../kubernetes/helm/schema";
import {
  hasMonitoring,
  INERT,
  madeNamespace,
  type Installable,
  type InstalledSubject,
  type MadeObject,
  type NeededApi,
  type NodesAtHand,
  type Pull,
  type ServedApi,
} from "../kubernetes/installable";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import { summarize } from "../kubernetes/objects/summary";
import { barePod, CHART_LABELS, distinct, podOf, tolerationsFor, whyPending } from "../kubernetes/scheduling/placement";
import type { Workload } from "../kubernetes/scheduling/workloads";
import { guardPods, KUBECTL_IMAGE } from "../kubernetes/teardown/guard";
import { chosenAddons, type AddonsSpec } from ".";
import type { Project } from "./argo-cd/objects";
import { argoCd as argoCdAddon } from "./catalogue/argo-cd";
import type { AddonCluster, AddonContext, AddonDefinition, AddonPlatform } from "./definition";
import {
  eksFactsFor,
  eventsOf,
  grantedIdentity,
  guardPlacement,
  predictedAccount,
  predictedWiring,
  roleNaming,
} from "./identity";
import {
  contextOf,
  planAddon,
  podsOf,
  serviceAccountOf,
  statementsOf,
  type AddonPlan,
  type ChosenAddon,
  type KnownCluster,
  type Wiring,
} from "./plan";
import { addonPodRules, checkAddon, workloadRoleRules } from "./rules";
import { deliveryOf, type Delivery } from "./settings";
import type { WorkloadRoleSpec } from "./workload-roles/schema";

/**
 * An add-on with a webhook comes first, because the webhook rejects Services while it starts. What Argo CD installs
 * follows what Helm installs.
 */
export const ADDON_STAGES = ["webhooks", "addons", "webhook-applications", "applications"];

/** What resolving an add-on needs to know about its cluster. */
export interface AddonSite {
  /** What its definition is told of the cluster. */
  readonly cluster: KnownCluster;
  /** Present on EKS. */
  readonly eks?: EksFacts;
  /** Present when Argo CD delivers it. */
  readonly argoCd?: Project;
  readonly mirrors: Mirrors;
}

export interface ResolvedAddon extends EksInstallable, ChosenAddon, Omit<AddonSite, "cluster"> {
  readonly cluster: AddonCluster;
  readonly context: AddonContext;
  /** Its chart, with the values that do not depend on its place. */
  readonly plan: AddonPlan;
  /** How Keelson gives it a role, unless it gives it none. */
  readonly granted?: Identity;
}

export function isAddon<One extends Installable>(one: One): one is One & ResolvedAddon {
  return one.section === "addons";
}

/** The facts of a cluster that an add-on's definition can read. */
export function addonCluster(platform: Platform): KnownCluster {
  const { kind, name, kubernetesVersion, existing, windows } = platform;
  return {
    ...{ platform: kind as AddonPlatform, name, kubernetesVersion, existing, windows },
    ...(isEks(platform) && eksFactsFor(platform)),
    ...(isGke(platform) && {
      project: platform.project,
      autopilot: platform.autopilot,
      gatewayApi: platform.autopilot || platform.gatewayApi,
    }),
  };
}

/** The add-ons that a fleet file or a template lists, and those that they require. */
export function resolveAddons(
  addons: AddonsSpec,
  platform: Platform,
  {
    delivery = "helm",
    argoCd,
    mirrors = {},
    cluster,
  }: Partial<Omit<AddonSite, "cluster">> & { delivery?: Delivery; cluster?: Partial<AddonCluster> },
): ResolvedAddon[] {
  const chosen = chosenAddons(addons, addonCluster(platform));
  const names = chosen.map(({ definition }) => definition.name);
  const outlines = chosen.map((addon) => ({
    serves: servedBy(addon.definition),
    isDeferred: deliveryOf(addon, delivery) === "argo-cd",
  }));
  return chosen.map((addon, index) => {
    const isDeferred = outlines[index]?.isDeferred ?? false;
    return resolveAddon(addon, {
      cluster: {
        ...addonCluster(platform),
        addons: names,
        isMonitored: hasMonitoring(outlines, isDeferred),
        ...cluster,
      },
      eks: isEks(platform) ? platform : undefined,
      argoCd: isDeferred ? argoCd : undefined,
      mirrors,
    });
  });
}

export function resolveAddon({ definition, settings }: ChosenAddon, site: AddonSite): ResolvedAddon {
  const addon = { definition, settings };
  const { eks, argoCd, mirrors } = site;
  const context = contextOf(addon, site.cluster, { mirrors });
  const { cluster, namespace } = context;
  const wiring: Wiring = { ...(eks ? predictedWiring(addon, eks) : predictedAccount(addon, cluster)), mirrors };
  const plan = planAddon(addon, cluster, wiring);
  const required = (definition.requires?.(settings, cluster) ?? []).map(({ name }) => name);
  const resolved: ResolvedAddon = {
    ...INERT,
    ...{ ...site, ...addon, cluster, context, plan, namespace, granted: wiring.role?.identity },
    ...{ section: "addons", path: ["addons", definition.name], key: definition.name, name: plan.releaseName },
    stage: ADDON_STAGES[(argoCd ? 2 : 0) + (definition.intercepts?.includes("Service") ? 0 : 1)],
    adopt: settings.adopt,
    waits: !argoCd,
    isDeferred: argoCd !== undefined,
    isMonitored: cluster.isMonitored ?? false,
    dependsOn: settings.dependsOn ?? [],
    requires: [...required, ...(definition.waitsFor?.(context) ?? []), ...(argoCd ? [argoCdAddon.name] : [])],
    serves: servedBy(definition).filter(({ group }) => !definition.leftOutCrds?.(context)?.groups.includes(group)),
    needs: neededApis(addon, plan.values),
    makes: objectsMade(addon, plan, !argoCd),
    owns: ownedBy(addon, plan, eks),
    singleton: definition.singleton && definition.name,
    software: [definition.name],
    webhooks: webhooksOf(addon),
    freeForm: { nodeSelector: settings.nodeSelector, values: settings.values },
    chart: {
      chart: plan.chart.name,
      repository: plan.chart.repository,
      version: plan.chart.version,
      hasCrdsFirst: argoCd !== undefined || definition.templatedCrds !== undefined,
      ownValues: settings.values,
      summarize:
        definition.chartSummary &&
        ((values) => {
          const summary = definition.chartSummary?.();
          // The summary's objects are named after the default release, so it does not fit another release name.
          const isIts = summary?.version === plan.chart.version && plan.releaseName === definition.name;
          return isIts ? summarize(summary, values) : undefined;
        }),
    },
    createsNamespace: argoCd ? undefined : true,
    ...(eks && { statements: statementsOf(addon, cluster), endpoints: unlessEmpty(eventsOf(addon)) && ["sqs"] }),
    images: () => imagesOf(resolved),
    place(nodes, placement = { tolerations: nodes ? tolerationsOf(resolved, nodes) : cluster.tolerations }) {
      const { tolerations } = placement;
      const { values } = tolerations.length > 0 ? planAddon(addon, { ...cluster, tolerations }, wiring) : plan;
      if (nodes === undefined) return { placement, values, pods: [] };
      const path = (["nodeSelector", "tolerations", "values"] as const)
        .filter((key) => unlessEmpty(settings[key]))
        .slice(0, 1);
      const pods = workloadsOf(resolved, values).map((workload) => ({ workload, path }));
      const { leftovers } = definition;
      const guard = eks && leftovers && guardPods(leftovers, guardPlacement(addon, eks, { values, placement }), path);
      return { placement, values, pods: [...pods, ...(guard ?? [])] };
    },
    check: (subject) => checkAddon(subject as InstalledSubject<ResolvedAddon>),
    podRules: addonPodRules,
  };
  return resolved;
}

/** The pods that the add-on's install waits for. DaemonSets are left out, because one that matches no node is valid. */
function workloadsOf({ definition, context }: ResolvedAddon, values: AnyMap, pods = podsOf(definition)): Workload[] {
  const awaited = definition.workloads?.(context).filter(({ kind }) => kind !== "DaemonSet");
  if (awaited?.length === 0) return [];
  const namespace =
    typeof values.namespaceOverride === "string" && values.namespaceOverride
      ? values.namespaceOverride
      : context.namespace;
  const shared = Object.entries(awaited?.[0]?.selector ?? {}).filter(([key, value]) =>
    awaited?.every(({ selector }) => selector[key] === value),
  );
  const identity = {
    name: definition.name,
    namespace,
    podLabels: Object.fromEntries(shared),
    otherLabels: awaited ? CHART_LABELS : /./,
  };
  return pods.flatMap((pod) => podOf(values, pod, identity) ?? []);
}

/**
 * The tolerations that the add-on's pods need, except for pods whose values set their own. The cluster's first nodes
 * are preferred, because a controller should not depend on nodes that come and go.
 */
function tolerationsOf(addon: ResolvedAddon, nodes: NodesAtHand): Toleration[] {
  const { definition, settings, plan } = addon;
  const bare = barePod({ name: definition.name, namespace: plan.namespace, podLabels: {} });
  const open = podsOf(definition).filter(
    ({ at, own = at }) => !valueAt(settings.values, [...stepsTo(own), "tolerations"]),
  );
  const pods = unlessEmpty(workloadsOf(addon, plan.values, open)) ?? [bare];
  const neededBy = (pod: Workload): Toleration[] => {
    const onInitial = tolerationsFor(pod, nodes.initial);
    if (onInitial?.length === 0 || (onInitial && !definition.avoidsSystemNodes)) return onInitial;
    const sure = nodes.all().filter(({ isSpeculative, isPaused }) => !isSpeculative && !isPaused);
    const onAny = tolerationsFor(pod, sure);
    if (onAny?.length === 0 && !(onInitial && whyPending(pod, sure))) return [];
    return onInitial ?? onAny ?? tolerationsFor(bare, nodes.initial) ?? [];
  };
  const unlike = new Map(pods.map((pod) => [JSON.stringify([pod.terms, pod.requests]), pod]));
  return distinct([...unlike.values()].flatMap((pod) => neededBy({ ...pod, tolerations: [], onePer: undefined })));
}

function servedBy({ apiGroups = [], apiKinds: kinds }: AddonDefinition): ServedApi[] {
  return apiGroups.map((group) => ({ group, kinds, isBinding: true }));
}

/** The kinds that an add-on needs with the values that it will get. A value that only Terraform knows counts as on. */
export function neededApis({ definition, settings }: ChosenAddon, values: AnyMap): NeededApi[] {
  return (definition.apiNeeds ?? []).flatMap(({ when = [], group, kind, isOptional }) => {
    const switches = when.map((condition) => switchOf(condition, values));
    if (!switches.every(({ isOn }) => isOn)) return [];
    const given = switches.findLast(({ path }) => valueAt(settings.values, path) !== undefined);
    const path = given ? ["values", ...given.path] : [];
    return { group, kind, path, isOptional: isOptional || switches.some(({ isUnknown }) => isUnknown) };
  });
}

function switchOf(condition: string, values: AnyMap): { path: string[]; isOn: boolean; isUnknown: boolean } {
  const [at = "", text] = condition.split("=");
  const path = stepsTo(at);
  const value = valueAt(values, path);
  const isUnknown = isToken(value);
  const isSet = typeof value === "object" ? Object.keys(value ?? {}).length > 0 : Boolean(value);
  return { path, isUnknown, isOn: isUnknown || (text === undefined ? isSet : String(value) === text) };
}

function objectsMade({ definition }: ChosenAddon, { namespace, values }: AddonPlan, isByHelm: boolean): MadeObject[] {
  const maker = `the add-on ${definition.name}`;
  // Argo CD makes a namespace in its own time, which may be later.
  const objects = isByHelm ? [madeNamespace(namespace, maker)] : [];
  const account = definition.serviceAccount && valueAt(values, stepsTo(definition.serviceAccount.at));
  const name = valueAt(account, ["name"]);
  if (valueAt(account, ["create"]) === true && typeof name === "string" && !values.namespaceOverride) {
    objects.push(madeAccount(name, namespace, maker));
  }
  for (const { at, ...type } of definition.objectLists ?? []) {
    for (const entry of [valueAt(values, stepsTo(at))].flat()) {
      const objectName = valueAt(entry, ["name"]);
      if (typeof objectName === "string") objects.push({ ...type, name: objectName, maker });
    }
  }
  return objects;
}

function madeAccount(name: string, namespace: string, maker: string): MadeObject {
  const optOut = 'set "serviceAccount: { existing: true }" there';
  return { group: "", kind: "ServiceAccount", name, namespace, maker, optOut };
}

function ownedBy(addon: ChosenAddon, { namespace, releaseName }: AddonPlan, eks?: EksFacts): Installable["owns"] {
  const { serviceAccount, roleName, roleArn } = addon.settings;
  const isGranted = eks !== undefined && grantedIdentity(addon, eks) !== undefined;
  const account = (!serviceAccount.existing || isGranted) && serviceAccountOf(addon);
  const role = roleName ?? (isGranted && !roleArn && roleNaming(addon, eks).name);
  return [
    { what: `the release ${namespace}/${releaseName}`, path: [] },
    ...(account ? [{ what: `the service account ${namespace}/${account}`, path: [] }] : []),
    ...(role ? [{ what: `the role ${role}`, path: roleName ? ["roleName"] : [] }] : []),
  ];
}

function webhooksOf({
  definition: { webhookPorts = [], webhookPortAt = "" },
  settings,
}: ChosenAddon): Installable["webhooks"] {
  const path = ["values", ...stepsTo(webhookPortAt)];
  const moved = webhookPortAt ? valueAt(settings, path) : undefined;
  return webhookPorts.map((port, index) => (index === 0 && moved ? { port: Number(moved), path } : { port, path: [] }));
}

function imagesOf({ definition, context, plan: { values }, mirrors }: ResolvedAddon): Pull[] {
  // A definition asks for the mirror of each image that is not in its list.
  const asked: string[] = [];
  definition.values?.({ ...context, mirrored: (image) => (asked[asked.length] = context.mirrored(image)) });
  const listed = (definition.images ?? []).map(({ name, at, registryAt }) => {
    const given = valueAt(values, stepsTo(at));
    if (registryAt === undefined) return String(given ?? name);
    const [host, ...path] = name.split("/");
    return `${String(valueAt(values, stepsTo(registryAt)) ?? host)}/${String(given ?? path.join("/"))}`;
  });
  const guard = definition.leftovers ? [mirrored(KUBECTL_IMAGE, mirrors.images)] : [];
  return [...listed, ...asked, ...guard].map((address) => ({ address, path: [] }));
}

/** A workload role's service account is made at the start of the apply, so it has no place in the order. */
export function roleInstallable(id: string, role: WorkloadRoleSpec, platform: Platform): EksInstallable {
  const { namespace, serviceAccount, statements, roleArn } = role;
  const stem = nameOf(id, role);
  const { name = stem, existing } = serviceAccount;
  const facts = isEks(platform) ? platform : undefined;
  const roleName = role.roleName ?? (facts && !roleArn && workloadRoleNaming(stem, facts).name);
  const maker = `the workload role ${quote(id)}`;
  return {
    ...INERT,
    ...{ section: "workloadRoles", path: ["workloadRoles", id], namespace, statements },
    podIdentityAccount:
      facts && (role.identity ?? facts.identity) === "pod-identity" ? `${namespace}/${name}` : undefined,
    makes: existing ? [] : [madeNamespace(namespace, maker), madeAccount(name, namespace, maker)],
    owns: [
      { what: `the service account ${namespace}/${name}`, path: [] },
      ...(roleName ? [{ what: `the role ${roleName}`, path: role.roleName ? ["roleName"] : [] }] : []),
    ],
    check: ({ self }) => runRules(workloadRoleRules, { id, role, facts, isOnGke: isGke(platform) }, self.path),
  };
}

export function workloadRoleNaming(id: string, facts: EksFacts): Naming {
  return derivedRoleName(facts, `${id.replace(/[^\w-]+/g, "-")}-workload`);
}

function isGke(platform: Platform): platform is GkePlatform {
  return platform.kind === "gke";
}
