import { deliveryOf } from "../delivery";
import { contextOf, planAddon, stepsTo, type ChosenAddon } from "../plan";
import { isMap, valueAt } from "../../core/maps";
import { quote } from "../../core/wording";
import { isOutsideFargate, profileFix } from "../../karpenter/rules/release-without-node";
import { mayMatch } from "../node-sources";
import type { Finding, Rule } from "../../core/rule";
import { pathOf, type AddonSetSubject } from "./subject";

export const noNode: Rule<AddonSetSubject> = {
  name: "addons/no-node",
  severity: "error",
  summary: "No node group, pool or Fargate profile of a new cluster can run an add-on, so its install would time out.",
  check: (subject) => strandedAddons(subject, "helm"),
};

/** What has nowhere to run, among the add-ons that are delivered in one way. */
export function strandedAddons(subject: AddonSetSubject, delivery: "helm" | "argo-cd"): Finding[] {
  return subject.chosen
    .filter((addon) => deliveryOf(addon, subject.spec.delivery) === delivery)
    .flatMap((addon) => stranded(addon, subject) ?? []);
}

function stranded(addon: ChosenAddon, subject: AddonSetSubject): Finding | undefined {
  const { nodes, cluster } = subject;
  if (nodes === undefined) return undefined;
  const { definition, settings } = addon;
  const { namespace, values } = planAddon(addon, cluster);
  const pods = valueAt(values, stepsTo(definition.pods?.[0] ?? ""));
  const replicas = valueAt(pods, ["replicaCount"]) ?? valueAt(pods, ["replicas"]);
  const waitsForPods = definition.workloads?.(contextOf(addon, cluster)).some(({ kind }) => kind !== "DaemonSet");
  if (!waitsForPods || replicas === 0 || values.namespaceOverride) return undefined;

  const path = pathOf(addon);
  if (isOutsideFargate(subject, namespace)) {
    const message = `The cluster has no nodes, and no Fargate profile takes ${quote(namespace)}, so the pods would stay pending.`;
    return { path, message, fix: profileFix(namespace) };
  }
  const nodeSelector = valueAt(pods, ["nodeSelector"]);
  if (!isMap(nodeSelector) || nodes.length === 0 || nodes.some((source) => mayMatch(source, nodeSelector)))
    return undefined;
  return {
    path: [...path, settings.nodeSelector ? "nodeSelector" : "values"],
    message: "No node group or pool has all the labels that this add-on selects, so its pods would stay pending.",
    fix: 'Give one of them these labels, or correct the "nodeSelector".',
  };
}
