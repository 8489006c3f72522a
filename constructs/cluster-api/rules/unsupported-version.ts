import { compareVersions, type Rule } from "../../core";
import { minorOf, type ClusterTemplate } from "../template";

const [OLDEST, NEWEST] = ["1.31", "1.36"];

export const unsupportedTemplateVersion: Rule<ClusterTemplate> = {
  name: "cluster-api/unsupported-version",
  severity: "warning",
  summary: "A template's Kubernetes version is not one that Cluster API supports.",
  *check(template) {
    const minor = minorOf(template);
    if (compareVersions(minor, OLDEST) >= 0 && compareVersions(minor, NEWEST) <= 0) return;
    yield {
      path: ["kubernetesVersion"],
      message: `Cluster API 1.14 makes clusters of Kubernetes ${OLDEST} to ${NEWEST}, not of ${minor}.`,
      fix: "Use one of those, or waive this if your Cluster API supports the version.",
    };
  },
};
