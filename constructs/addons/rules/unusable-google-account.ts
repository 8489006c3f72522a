import type { Rule } from "../../core";
import { getsGoogleAccount } from "../identity";
import type { AddonSubject } from ".";

export const unusableGoogleAccount: Rule<AddonSubject> = {
  name: "addons/unusable-google-account",
  severity: "error",
  summary: "An add-on names or needs a Google service account that Keelson cannot bind it to.",
  *check(addon) {
    const { definition, settings, cluster } = addon;
    const isBound = cluster.platform === "gke" && getsGoogleAccount(addon);
    if (isBound && cluster.project === undefined) {
      yield {
        path: [],
        message: `With these settings ${definition.name} needs a Google service account, which the Addon construct cannot give it.`,
        fix: "Use the GkeAddon construct.",
      };
    } else if (!isBound && settings.googleServiceAccount !== undefined) {
      yield {
        path: ["googleServiceAccount"],
        message: "This has an effect only on GKE, and on a Kubernetes service account that Keelson makes.",
        fix: "Remove it.",
      };
    }
  },
};
