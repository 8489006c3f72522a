import { isToken, listOf, quote, type Issue, type Rule } from "../../../core";
import type { Installed } from "../../installable";
import { claimsIn, type VolumeClaim } from "../claims";
import { describeObject, Inventory, type ClusterObject } from "../inventory";
import { STORAGE_CLASS } from "../kinds";

export const claimNeverBinds: Rule<Inventory> = {
  name: "manifests/claim-never-binds",
  severity: "error",
  summary: "A claim for a volume has no StorageClass in time, or one whose driver the cluster lacks.",
  *check(inventory) {
    if (inventory.cluster.platform.existing) return;
    for (const claim of claimsIn(inventory)) {
      const issue = whyUnbound(claim, inventory);
      if (issue === undefined) continue;
      yield {
        path: inventory.pathOf(claim.holder, claim.className ? [...claim.path, "storageClassName"] : claim.path),
        message: `The ${describeObject(claim.holder)} would never get its volume. ${issue.message}`,
        fix: issue.fix,
      };
    }
  },
};

function whyUnbound({ holder, className, classes }: VolumeClaim, inventory: Inventory): Issue | undefined {
  const { platform, order } = inventory.cluster;
  const { owner } = holder;
  // Helm waits for PersistentVolumeClaims and StatefulSets, but not for what an operator makes.
  const before = owner.waits && /^(apps\/|\/)/.test(holder.type) ? owner : undefined;
  const inTime = classes.filter((one) => !before || !one.owner || !order.comesBefore(before, one.owner));
  if (inTime.length > 0) {
    const faults = inTime.map(({ object }) => platform.builtIn?.lacksDriver(String(object.provisioner), inventory));
    if (faults.every(Boolean)) return faults[0];
    const isLazy = inTime.every(({ object }) => object.volumeBindingMode === "WaitForFirstConsumer");
    return before && isLazy && isUnused(holder, inventory)
      ? {
          message:
            "Its class binds a claim only once a pod uses it, and Helm waits for that before any later pod starts.",
          fix: 'Put it beside the workload that mounts it, or set "wait: false".',
        }
      : undefined;
  }
  const late = classes[0]?.owner;
  const what = className === undefined ? "default StorageClass" : `StorageClass ${quote(className)}`;
  if (inventory.mayAlsoHave(STORAGE_CLASS, { name: className, before })) return undefined;
  if (late)
    return {
      message: `${quote(late.key)} makes the ${what} only afterwards.`,
      fix: `Add ${quote(late.key)} to "dependsOn".`,
    };
  const names = inventory.ofType(STORAGE_CLASS).map(({ name }) => name);
  return {
    message: `This cluster has no ${what}.`,
    fix: names.length > 0 ? `Name the class ${listOf(names)}.` : (platform.builtIn?.storageFix ?? "Add one."),
  };
}

/** Whether nothing that can start while Helm waits for a PersistentVolumeClaim refers to it. */
function isUnused(claim: ClusterObject, inventory: Inventory): boolean {
  if (claim.type !== "/PersistentVolumeClaim" || claim.origin === "summary") return false;
  const { order, installed } = inventory.cluster;
  const mayStart = (one: Installed): boolean => !order.comesBefore(claim.owner, one);
  const names = (value: unknown): boolean =>
    typeof value === "object" ? Object.values(value ?? {}).some(names) : value === claim.name || isToken(value);
  return (
    !installed.some((one) => mayStart(one) && names(one.chart?.ownValues) && one !== claim.owner) &&
    !inventory.objects.some(
      (one) => one !== claim && one.type !== "batch/CronJob" && mayStart(one.owner) && names(one.object.spec),
    )
  );
}
