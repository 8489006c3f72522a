import { chosenAddons, missingOn } from "../../addons";
import type { Rule } from "../../core";
import type { ClusterTemplateSpec } from "../template";

export const addonNeedsRole: Rule<ClusterTemplateSpec> = {
  name: "cluster-api/addon-needs-role",
  severity: "error",
  summary: "A template has an add-on that needs an IAM role, which a Cluster API cluster cannot give it.",
  *check(template) {
    for (const addon of chosenAddons(template.addons)) {
      const { name, runsOn, usesInstanceProfile } = addon.definition;
      const isKeptAway = addon.settings.identity === "none" && runsOn === "aws" && !usesInstanceProfile;
      if (missingOn(addon, "aws") === undefined && !isKeptAway) continue;
      yield {
        path: ["addons", name],
        message: `${name} needs an IAM role, and these clusters have neither IRSA nor Pod Identity.`,
        fix: "Remove it from the template. Only the EBS CSI driver can use the control plane's instance profile.",
      };
    }
  },
};
