import { valuesAt } from "../core/differences";
import { attributes, changes, type Place } from "../terraform/resource-type";
import type { ResourceTypes } from "./kind";

export const kubernetesTypes: ResourceTypes = {
  resources: {
    "helm_*": { place: (_, provider) => clusterOf(provider.kubernetes) },
    helm_release: {
      replacedBy: attributes("name namespace"),
      judge: () => ({ effect: "update", why: "Helm upgrades the release." }),
      loss: "Helm uninstalls the release.",
      secrets: attributes("set_sensitive set_wo"),
    },
    "kubernetes_*": { place: (_, provider) => clusterOf(provider) },
    "kubernetes_secret*": { secrets: attributes("data binary_data") },
    terraform_data: { replacedBy: ["triggers_replace"] },
  },
  kinds: {
    "ClusterRole*.rbac.authorization.k8s.io": { isClusterScoped: true },
    "CustomResourceDefinition.apiextensions.k8s.io": {
      isClusterScoped: true,
      loss: "Every object of its kind goes with it.",
    },
    "IngressClass.networking.k8s.io": { isClusterScoped: true },
    Namespace: { isClusterScoped: true, loss: "Everything in it goes with it." },
    PersistentVolumeClaim: { loss: "Its data may go with it." },
    "PriorityClass.scheduling.k8s.io": { isClusterScoped: true },
    "StorageClass.storage.k8s.io": {
      isClusterScoped: true,
      judge: (edit) =>
        changes(edit, "provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")
          ? {
              effect: "update",
              why: "The API server refuses to change this field, so the apply fails. Give the class a new name.",
            }
          : undefined,
    },
  },
};

function clusterOf(access: unknown): Place {
  return { cluster: ["host", "config_context", "config_path"].flatMap((key) => valuesAt(access, [key]))[0] };
}
