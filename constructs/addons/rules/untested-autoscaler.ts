import { AUTOSCALER_RELEASES, clusterAutoscaler } from "../catalogue/cluster-autoscaler";
import { valueAt } from "../../core/maps";
import { known } from "../../core/tokens";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const untestedAutoscaler: Rule<AddonSubject> = {
  name: "addons/untested-autoscaler",
  severity: "warning",
  summary: "Keelson knows no Cluster Autoscaler release for the cluster's Kubernetes version.",
  *check({ definition, settings, cluster }) {
    const version = known(cluster.kubernetesVersion);
    if (definition !== clusterAutoscaler || version === undefined || version in AUTOSCALER_RELEASES) return;
    if (valueAt(settings.values, ["image", "tag"]) !== undefined) return;
    yield {
      path: [],
      message: `Keelson knows no release for Kubernetes ${version}, and assumes the image v${version}.0.`,
      fix: `Set values.image.tag to the newest v${version} release.`,
    };
  },
};
