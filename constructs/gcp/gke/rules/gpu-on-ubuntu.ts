import type { Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const gpuOnUbuntu: Rule<NodePoolSubject> = {
  name: "gke/gpu-on-ubuntu",
  severity: "error",
  summary: "On Ubuntu, GKE installs only the default GPU driver.",
  *check({ pool: { gpu, imageType } }) {
    if (gpu?.driver !== "LATEST" || imageType !== "UBUNTU_CONTAINERD") return;
    yield {
      path: ["gpu", "driver"],
      message: "GKE installs the latest driver only on Container-Optimized OS.",
      fix: 'Use the driver "DEFAULT", or the image type "COS_CONTAINERD".',
    };
  },
};
