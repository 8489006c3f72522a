import type { Rule } from "../../../core";
import type { GkeInstalledSubject } from ".";

export const managedNamespace: Rule<GkeInstalledSubject> = {
  name: "gke/managed-namespace",
  severity: "error",
  summary: "Autopilot lets nobody create or change objects in kube-system.",
  *check({ self: { namespace, objects }, autopilot }) {
    const places = objects.map(
      ({ metadata }, index) => [metadata.namespace, ["objects", index, "metadata", "namespace"]] as const,
    );
    for (const [name, path] of autopilot ? [[namespace, ["namespace"]] as const, ...places] : []) {
      if (name !== "kube-system") continue;
      yield {
        path,
        message: "Autopilot manages kube-system, and GKE Warden would deny the request.",
        fix: 'Set "namespace" to another one.',
      };
    }
  },
};
