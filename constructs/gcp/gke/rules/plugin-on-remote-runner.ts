import type { Rule } from "../../../core";
import type { AccessSubject } from ".";

export const pluginOnRemoteRunner: Rule<AccessSubject> = {
  name: "gke/plugin-on-remote-runner",
  severity: "warning",
  summary: "Terraform Cloud's own runners lack GKE's auth plugin.",
  *check({ auth, isRemote }) {
    if (auth !== "exec" || !isRemote) return;
    yield {
      path: ["auth"],
      message: "Terraform Cloud's own runners do not have gke-gcloud-auth-plugin.",
      fix: 'Use "impersonate", or waive the rule if your agents have the plugin.',
    };
  },
};
