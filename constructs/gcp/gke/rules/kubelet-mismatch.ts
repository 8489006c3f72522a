import { hasToken, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const kubeletMismatch: Rule<NodePoolSubject> = {
  name: "gke/kubelet-mismatch",
  severity: "error",
  summary: "A kubelet's image thresholds are in order, and a container's logs take at most 1% of the node's storage.",
  *check({ pool: { kubelet, disk, localSsds } }) {
    if (kubelet === undefined || hasToken([kubelet, disk])) return;
    const { imageGcLowThresholdPercent: low = 80, imageGcHighThresholdPercent: high = 85 } = kubelet;
    if (low >= high) {
      yield {
        path: [
          "kubelet",
          kubelet.imageGcLowThresholdPercent === undefined
            ? "imageGcHighThresholdPercent"
            : "imageGcLowThresholdPercent",
        ],
        message: `The low threshold, ${low}, is not below the high one, ${high}.`,
        fix: 'Set "imageGcLowThresholdPercent" below "imageGcHighThresholdPercent".',
      };
    }
    const { containerLogMaxSize: size, containerLogMaxFiles: files } = kubelet;
    const logsMi = Number.parseInt(size ?? "10") * (files ?? 5);
    if (localSsds !== undefined || logsMi <= (disk.sizeGb * 1024) / 100) return;
    yield {
      path: ["kubelet", size === undefined ? "containerLogMaxFiles" : "containerLogMaxSize"],
      message: `One container's logs could take ${logsMi} MiB, and GKE refuses more than 1% of the ${disk.sizeGb} GB disk.`,
      fix: `Keep fewer or smaller files, or use a disk of ${Math.ceil((logsMi * 100) / 1024)} GB.`,
    };
  },
};
