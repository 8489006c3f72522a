import { known, quote, type Rule } from "../../../core";
import type { GkeSpec } from "../schema";

// From GKE's release notes.
const NEWEST_MINOR = { RAPID: 37, REGULAR: 36, STABLE: 35, EXTENDED: 36, UNSPECIFIED: 36 };

export const versionNotOffered: Rule<GkeSpec> = {
  name: "gke/version-not-offered",
  severity: "warning",
  summary: "A release channel offers a Kubernetes version only some months after its release.",
  *check({ kubernetesVersion, releaseChannel }) {
    const minor = Number(known(kubernetesVersion)?.split(".")[1]);
    const newest = NEWEST_MINOR[releaseChannel];
    // One more has probably arrived since.
    if (!(minor > newest + 1)) return;
    yield {
      path: ["kubernetesVersion"],
      message: `In September 2026, the newest version in the channel ${quote(releaseChannel)} was 1.${newest}. GKE refuses one that the channel lacks.`,
      fix: 'Use a version that "gcloud container get-server-config" lists, or remove the key to follow the channel.',
    };
  },
};
