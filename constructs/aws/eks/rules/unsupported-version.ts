import { isToken } from "../../../core/tokens";
import { compareVersions } from "../../../core/versions";
import type { Rule } from "../../../core/rule";
import type { EksSubject } from "./subject";

/** Extended support for 1.31 ended on 2026-11-26. A table, not the clock, so that a file is judged alike on any day. */
const OLDEST_SUPPORTED = "1.32";

export const unsupportedVersion: Rule<EksSubject> = {
  name: "eks/unsupported-version",
  severity: "warning",
  summary: "The Kubernetes version is past the end of extended support on EKS.",
  *check({ cluster: { kubernetesVersion } }) {
    if (isToken(kubernetesVersion) || compareVersions(kubernetesVersion, OLDEST_SUPPORTED) >= 0) return;
    yield {
      path: ["kubernetesVersion"],
      message: `EKS no longer supports Kubernetes ${kubernetesVersion}. It makes no new cluster of it, and upgrades old ones by itself.`,
      fix: `Use "${OLDEST_SUPPORTED}" or later. A running cluster moves one minor version at a time.`,
    };
  },
};
