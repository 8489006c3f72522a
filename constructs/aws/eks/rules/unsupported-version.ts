import { isToken, type Rule } from "../../../core";
import { oldestVersionIn, supportOf } from "../fields";
import type { EksSubject } from "./subject";

export const unsupportedVersion: Rule<EksSubject> = {
  name: "eks/unsupported-version",
  severity: "warning",
  summary: "The Kubernetes version is past the end of extended support on EKS.",
  *check({ cluster: { kubernetesVersion } }) {
    if (isToken(kubernetesVersion) || supportOf(kubernetesVersion) !== "ended") return;
    yield {
      path: ["kubernetesVersion"],
      message: `EKS no longer supports Kubernetes ${kubernetesVersion}. It makes no new cluster of it, and upgrades old ones by itself.`,
      fix: `Use "${oldestVersionIn("extended")}" or later. A running cluster moves one minor version at a time.`,
    };
  },
};
