// The places of add-ons in a cluster's order.
import { valueAt, type AnyMap } from "../core/maps";
import { isToken } from "../core/tokens";
import type { HelmReleaseSpec } from "../kubernetes/helm/schema";
import { MONITORING } from "../kubernetes/order/apis";
import type { NeededApi, ServedApi, Step } from "../kubernetes/order/steps";
import { definitions, neededNames } from ".";
import type { AddonDefinition } from "./definition";
import { deliveryOf } from "./delivery";
import { contextOf, planAddon, stepsTo, type ChosenAddon, type KnownCluster } from "./plan";
import type { Delivery } from "./settings";

export function addonSteps(chosen: readonly ChosenAddon[], cluster: KnownCluster, delivery: Delivery): Step[] {
  const projects = chosen.flatMap(({ definition }) =>
    definition.apiKinds?.includes("AppProject") ? definition.name : [],
  );
  return chosen.map((addon) => {
    const { definition, settings } = addon;
    const isApplication = deliveryOf(addon, delivery) === "argo-cd";
    const [leading, usual] = isApplication
      ? (["webhook-applications", "applications"] as const)
      : (["webhooks", "addons"] as const);
    return {
      section: "addons",
      key: definition.name,
      stage: definition.intercepts?.includes("Service") ? leading : usual,
      namespace: contextOf(addon, cluster).namespace,
      dependsOn: settings.dependsOn ?? [],
      requires: [...neededNames(addon, cluster.platform), ...(isApplication ? projects : [])],
      serves: apisOf(definition),
      needs: neededApis(addon, {
        ...cluster,
        isMonitored: hasMonitoring(chosen, delivery, deliveryOf(addon, delivery)),
      }),
      adopt: settings.adopt,
      objects: [],
    };
  });
}

/** Whether an add-on brings the Prometheus Operator's CRDs in time for something that arrives by `delivery`. */
export function hasMonitoring(chosen: readonly ChosenAddon[], clusterDelivery: Delivery, delivery: Delivery): boolean {
  return chosen.some(
    (addon) =>
      addon.definition.apiGroups?.includes(MONITORING) &&
      (delivery === "argo-cd" || deliveryOf(addon, clusterDelivery) === "helm"),
  );
}

/** The kinds that an add-on needs with the values that it will get. A value that only Terraform knows counts as on. */
export function neededApis(addon: ChosenAddon, cluster: KnownCluster): NeededApi[] {
  const { apiNeeds = [] } = addon.definition;
  if (apiNeeds.length === 0) return [];
  const { values } = planAddon(addon, cluster);
  return apiNeeds.flatMap(({ when = [], group, kind, isOptional }) => {
    const switches = when.map((condition) => switchOf(condition, values));
    if (!switches.every(({ isOn }) => isOn)) return [];
    const given = switches.findLast(({ path }) => valueAt(addon.settings.values, path) !== undefined);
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

/** The API groups that a cluster's EKS add-ons serve. */
export function managedGroupsOf(eksAddons: readonly string[] = []): string[] {
  return definitions.flatMap(({ name, apiGroups = [] }) => (eksAddons.includes(name) ? apiGroups : []));
}

/** What a release serves, where its chart is one of the catalogue's. */
export function servedByRelease({ chart, skipCrds }: HelmReleaseSpec): ServedApi[] {
  const name = chart.slice(chart.lastIndexOf("/") + 1);
  const definition = skipCrds ? undefined : definitions.find((one) => one.chart.name === name);
  return definition ? apisOf(definition, definition.chartApiGroups) : [];
}

function apisOf(definition: AddonDefinition, groups = definition.apiGroups ?? []): ServedApi[] {
  return groups.map((group) => ({ group, kinds: definition.apiKinds }));
}
