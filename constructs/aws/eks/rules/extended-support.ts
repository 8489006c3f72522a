import type { Rule } from "../../../core";
import { EKS_VERSIONS, oldestVersionIn, supportOf } from "../fields";
import type { EksSubject } from "./subject";

export const extendedSupport: Rule<EksSubject> = {
  name: "eks/extended-support",
  severity: "warning",
  summary: "The Kubernetes version is past the end of standard support on EKS, and costs more.",
  *check({ cluster: { kubernetesVersion } }) {
    const dates = EKS_VERSIONS[kubernetesVersion];
    if (dates === undefined || supportOf(kubernetesVersion) !== "extended") return;
    yield {
      path: ["kubernetesVersion"],
      message: `Standard support for Kubernetes ${kubernetesVersion} ended on ${dates.standard}. Until ${dates.extended}, EKS charges about $365 a month more for this cluster.`,
      fix: `Use "${oldestVersionIn("standard")}" or later. For a running cluster, "keelson upgrade" lists the steps.`,
    };
  },
};
