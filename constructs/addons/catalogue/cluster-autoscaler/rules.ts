import { valueAt } from "../../../core/maps";
import { known } from "../../../core/tokens";
import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";
import { AUTOSCALER_RELEASES } from "./releases";

export const untestedAutoscaler: Rule<AddonRuleSubject> = {
  name: "addons/untested-autoscaler",
  severity: "warning",
  summary: "Keelson knows no Cluster Autoscaler release for the cluster's Kubernetes version.",
  *check({ overrides, cluster }) {
    const version = known(cluster.kubernetesVersion)?.split(".", 2).join(".");
    if (version === undefined || version in AUTOSCALER_RELEASES) return;
    if (valueAt(overrides, ["image", "tag"]) !== undefined) return;
    yield {
      path: [],
      message: `Keelson knows no release for Kubernetes ${version}, and assumes the image v${version}.0.`,
      fix: `Set values.image.tag to the newest v${version} release.`,
    };
  },
};
