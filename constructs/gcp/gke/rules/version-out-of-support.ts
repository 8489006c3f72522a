import { compareVersions, known, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

// By GKE's release schedule, 1.33 left standard support on 2026-08-12, and 1.31 extended support on 2026-10-22.
// A table, not the clock, so that a file is judged alike on any day.
const OLDEST_SUPPORTED = { standard: "1.34", extended: "1.32" };

export const versionOutOfSupport: Rule<GkeSpec> = {
  name: "gke/version-out-of-support",
  severity: "warning",
  summary: "GKE makes no new cluster at a Kubernetes version past its support.",
  *check({ kubernetesVersion, releaseChannel }) {
    const minor = known(kubernetesVersion)?.split(".", 2).join(".");
    if (minor === undefined) return;
    const kind = releaseChannel === "EXTENDED" ? "extended" : "standard";
    if (compareVersions(minor, OLDEST_SUPPORTED[kind]) >= 0) return;
    yield {
      path: ["kubernetesVersion"],
      message: `Kubernetes ${minor} is past GKE's ${kind} support, so a new cluster at this version would be refused.`,
      fix: `Use "${OLDEST_SUPPORTED[kind]}" or later, or remove the key to follow the release channel.`,
    };
  },
};
