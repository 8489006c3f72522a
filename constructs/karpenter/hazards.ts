// The edits of Karpenter and its objects that will fail, or that a reviewer should look at.
import { valueAt, type AnyMap } from "../core/maps";
import { compareVersions } from "../core/versions";
import type { ObjectEdit } from "../kubernetes/kind";
import { amountOf } from "../kubernetes/quantity";
import { added, isNew, turnedOff, valuesOf } from "../terraform/hazards";
import type { ResourceEdit } from "../terraform/resource-type";
import { isAtLeast, OLDEST_KARPENTER } from "./versions";

export function isController(release: AnyMap): boolean {
  return /(^|\/)karpenter$/.test(String(release.chart));
}

export function controllerDowngrade(edit: ResourceEdit): string | undefined {
  const [from = "", to = ""] = valuesOf(edit, "version").map(([version]) => String(version));
  const isLower =
    isController(edit.block.config) && [from, to].every((one) => /^\d+\./.test(one)) && compareVersions(to, from) < 0;
  return isLower ? `Karpenter goes back from ${from} to ${to}, whose CRDs drop any field that is newer.` : undefined;
}

/** The controller is a stack later than the control plane, so its old version runs on the new Kubernetes for a while. */
export function controllerTooLate(edit: ResourceEdit, kubernetesVersion: string): string | undefined {
  const from = String(valuesOf(edit, "version")[0][0]);
  if (!isController(edit.block.config) || !/^\d+\./.test(from)) return undefined;
  if (isAtLeast(from, OLDEST_KARPENTER[kubernetesVersion] ?? "0")) return undefined;
  return `Karpenter ${from} does not support Kubernetes ${kubernetesVersion}, and runs on it until the second stack is applied. Raise Karpenter first: "keelson upgrade" lists the steps.`;
}

export function staticSwitch(edit: ObjectEdit): string | undefined {
  const [before, after] = valuesOf(edit, "spec.replicas");
  if (isNew(edit) || before.length === after.length) return undefined;
  return "The API server refuses to add replicas to a NodePool, or to remove them. Give the pool a new name.";
}

export function poolRisk(edit: ObjectEdit): string | undefined {
  if (isNew(edit)) return undefined;
  const becomesZero = (field: string): boolean => added(edit, field).some((value) => amountOf(value) === 0);
  if (becomesZero("spec.replicas")) return "The pool goes to zero nodes.";
  const limit = ["cpu", "memory", "nodes"].find((resource) => becomesZero(`spec.limits.${resource}`));
  return limit && `With limits.${limit} at 0, the pool launches no node, not even to replace one.`;
}

export function classRisk(edit: ObjectEdit): string | undefined {
  const gets = (field: string, value: string): boolean => added(edit, `spec.${field}`).includes(value);
  if (gets("metadataOptions.httpTokens", "optional")) return "Instance metadata answers without a token (IMDSv1).";
  if (gets("associatePublicIPAddress", "true")) return "The nodes get public addresses.";
  const hopLimit = ["spec", "metadataOptions", "httpPutResponseHopLimit"];
  if (
    added(edit, hopLimit.join(".")).some((hops) => Number(hops) > 1) &&
    Number(valueAt(edit.old.body, hopLimit) ?? 1) === 1
  ) {
    return "Every pod can reach instance metadata, and take the node's role.";
  }
  // Without mappings of its own, a class has encrypted disks.
  const unencrypted = "The nodes' disks are no longer encrypted, unless the account encrypts by default.";
  if (gets("blockDeviceMappings.ebs.encrypted", "false")) return unencrypted;
  return valueAt(edit.fresh.body, ["spec", "blockDeviceMappings"]) === undefined
    ? undefined
    : turnedOff(edit, { "spec.blockDeviceMappings.ebs.encrypted": unencrypted });
}
