import { fieldOf, listAt } from "../core/differences";
import type { KubernetesObject, ResourceTypes } from "../kubernetes/kind";
import { changes } from "../terraform/resource-type";

const FIXED_IN_STORAGE_CLASS = /^values\.storageClasses\.(parameters|reclaimPolicy|volumeBindingMode)\b/;

export const addonTypes: ResourceTypes = {
  resources: {
    helm_release: {
      judge: ({ difference }) =>
        FIXED_IN_STORAGE_CLASS.test(fieldOf(difference.steps))
          ? {
              effect: "update",
              why: "Kubernetes lets no one change this in a StorageClass, so the apply fails. Give the class a new name.",
            }
          : undefined,
    },
  },
  kinds: {
    "Application.argoproj.io": {
      judge: (edit) =>
        changes(edit, "spec.destination", "spec.source.helm.releaseName")
          ? { effect: "replace", why: "Argo CD installs the chart anew in another place." }
          : { effect: "update", why: "Argo CD syncs the Application." },
      loss: lossOfApplication,
    },
    "ClusterIssuer.cert-manager.io": { isClusterScoped: true },
    "ClusterSecretStore.external-secrets.io": { isClusterScoped: true },
    "ClusterWorkflowTemplate.argoproj.io": { isClusterScoped: true },
    "WorkflowTemplate.argoproj.io": {
      judge: () => ({ effect: "update", why: "Only later runs of the workflow use it." }),
    },
  },
};

function lossOfApplication({ body }: KubernetesObject): string {
  const cascades = listAt(body, "metadata", "finalizers").some((name) =>
    String(name).startsWith("resources-finalizer."),
  );
  return `The Application's workloads ${cascades ? "go with it" : "keep running, unmanaged"}.`;
}
