import { valueAt } from "../../../core/maps";
import type { Path } from "../../../core/path";
import type { Rule } from "../../../core/rule";
import type { ContentsSubject } from "./subject";

export const managedNamespace: Rule<ContentsSubject> = {
  name: "gke/managed-namespace",
  severity: "error",
  summary: "Autopilot lets nobody create or change objects in kube-system.",
  *check(subject) {
    if (!subject.autopilot) return;
    const owners = (["addons", "workloadRoles", "releases", "manifests"] as const).flatMap((section) =>
      Object.keys(subject[section]).map((key): Path => [section, key, "namespace"]),
    );
    const objects = Object.entries(subject.manifests).flatMap(([key, { objects }]) =>
      objects.map((_, index): Path => ["manifests", key, "objects", index, "metadata", "namespace"]),
    );
    for (const path of [...owners, ...objects].filter((one) => valueAt(subject, one) === "kube-system")) {
      yield {
        path,
        message: "Autopilot manages kube-system, and GKE Warden would deny the request.",
        fix: 'Set "namespace" to another one.',
      };
    }
  },
};
