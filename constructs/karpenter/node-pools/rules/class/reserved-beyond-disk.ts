import { hasToken, type Rule } from "../../../../core";
import { formatAmount, resourcesOf } from "../../../../kubernetes/quantity";
import type { ClassSubject } from "../subject";

const STORAGE = "ephemeral-storage";

export const reservedBeyondDisk: Rule<ClassSubject> = {
  name: "karpenter/reserved-beyond-disk",
  severity: "error",
  summary: "The kubelet reserves all of the volume that Karpenter counts as ephemeral storage.",
  *check({ nodeClass }) {
    const { kubelet = {}, instanceStorePolicy, blockDeviceMappings } = nodeClass;
    const reservations = [kubelet.kubeReserved, kubelet.systemReserved];
    if (instanceStorePolicy !== undefined || hasToken([reservations, blockDeviceMappings])) return;
    const reserved = reservations.reduce((sum, one) => sum + (resourcesOf(one)[STORAGE] ?? 0), 0);
    if (reserved === 0) return;
    const { storageOf } = require("../../../model/launchable") as typeof import("../../../model/launchable");
    const size = storageOf(nodeClass);
    if (reserved < size) return;
    yield {
      path: ["kubelet"],
      message: `This reserves ${formatAmount(STORAGE, reserved)} of a volume of ${formatAmount(STORAGE, size)}, so no instance type would fit a pod.`,
      fix: 'Reserve less, or enlarge the volume. Where a mapping has "rootVolume", Karpenter counts that one.',
    };
  },
};
