import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const unsignedGpuDriver: Rule<NodePoolSubject> = {
  name: "gke/unsigned-gpu-driver",
  severity: "warning",
  summary: "Secure Boot loads only a signed GPU driver, and one for Ubuntu may not be signed.",
  *check({ pool: { gpu, imageType, secureBoot } }) {
    if (gpu === undefined || imageType !== "UBUNTU_CONTAINERD" || !secureBoot) return;
    yield {
      path: ["secureBoot"],
      message: "Secure Boot refuses a GPU driver that is built on the node, and no pod would then get a GPU.",
      fix: 'Remove "secureBoot", use the image type "COS_CONTAINERD", or waive the rule if your driver is signed.',
    };
  },
};
