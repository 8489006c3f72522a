import { mapAt, valuesAt } from "../core/differences";
import { added, isNew, newRanges, valuesOf } from "../terraform/hazards";
import { attributes, changes, type Place } from "../terraform/resource-type";
import type { ObjectEdit, ResourceTypes } from "./kind";
import { bindingRisk, roleRisk } from "./rbac";

const POD_SECURITY = "pod-security.kubernetes.io/enforce";
/** From the loosest to the strictest. */
const POD_SECURITY_LEVELS = ["privileged", "baseline", "restricted"];

export const kubernetesTypes: ResourceTypes = {
  resources: {
    "helm_*": { place: (_, provider) => clusterOf(provider.kubernetes) },
    helm_release: {
      replacedBy: attributes("name namespace"),
      judge: () => ({ effect: "update", why: "Helm upgrades the release." }),
      loss: "Helm uninstalls the release.",
    },
    "kubernetes_*": { place: (_, provider) => clusterOf(provider) },
    terraform_data: { replacedBy: ["triggers_replace"] },
  },
  kinds: {
    "ClusterRole*.rbac.authorization.k8s.io": { isClusterScoped: true },
    "*Role.rbac.authorization.k8s.io": { risk: roleRisk },
    "*RoleBinding.rbac.authorization.k8s.io": { immutable: ["roleRef.name", "roleRef.kind"], risk: bindingRisk },
    "*WebhookConfiguration.admissionregistration.k8s.io": { isClusterScoped: true },
    ConfigMap: { fails: frozenData, risk: awsAuthRisk },
    "CustomResourceDefinition.apiextensions.k8s.io": {
      isClusterScoped: true,
      immutable: attributes("scope names.kind", "spec"),
      loss: "Every object of its kind goes with it.",
    },
    "DaemonSet.apps": { immutable: ["spec.selector"] },
    "Deployment.apps": { immutable: ["spec.selector"] },
    "IngressClass.networking.k8s.io": { isClusterScoped: true, immutable: ["spec.controller"] },
    "Job.batch": { immutable: attributes("selector template completionMode", "spec") },
    Namespace: { isClusterScoped: true, risk: podSecurityRisk, loss: "Everything in it goes with it." },
    PersistentVolume: { isClusterScoped: true, immutable: attributes("csi nfs hostPath local volumeMode", "spec") },
    PersistentVolumeClaim: {
      immutable: attributes("accessModes storageClassName volumeMode selector dataSource", "spec"),
      defaults: { "spec.volumeMode": "Filesystem" },
      loss: "Its data may go with it.",
    },
    "PriorityClass.scheduling.k8s.io": {
      isClusterScoped: true,
      immutable: attributes("value preemptionPolicy"),
      defaults: { preemptionPolicy: "PreemptLowerPriority" },
    },
    "ReplicaSet.apps": { immutable: ["spec.selector"] },
    ResourceQuota: { immutable: ["spec.scopes"] },
    "RuntimeClass.node.k8s.io": { isClusterScoped: true, immutable: ["handler"] },
    Secret: { immutable: ["type"], defaults: { type: "Opaque" }, fails: frozenData },
    Service: { fails: serviceFails, risk: serviceRisk },
    "StatefulSet.apps": {
      immutable: attributes("selector serviceName podManagementPolicy volumeClaimTemplates", "spec"),
      defaults: { "spec.podManagementPolicy": "OrderedReady" },
    },
    "StorageClass.storage.k8s.io": {
      isClusterScoped: true,
      immutable: attributes("provisioner parameters reclaimPolicy volumeBindingMode"),
      defaults: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
    },
  },
};

function frozenData(edit: ObjectEdit): string | undefined {
  return edit.old.body.immutable === true && changes(edit, "data", "binaryData", "stringData", "immutable")
    ? `The ${edit.fresh.kind} is marked immutable, so the API server refuses the change. Give it a new name.`
    : undefined;
}

function awsAuthRisk(edit: ObjectEdit): string | undefined {
  const { name, namespace } = edit.fresh;
  return name === "aws-auth" && namespace === "kube-system" && changes(edit, "data")
    ? "This ConfigMap decides which IAM principals can use the cluster."
    : undefined;
}

function podSecurityRisk(edit: ObjectEdit): string | undefined {
  const [from = 0, to = 0] = [edit.old, edit.fresh].map(({ body }) =>
    POD_SECURITY_LEVELS.indexOf(String(mapAt(body, "metadata", "labels")[POD_SECURITY] ?? "privileged")),
  );
  const isThisEdit = JSON.stringify(edit.difference).includes(POD_SECURITY);
  return isThisEdit && to < from ? `The namespace now admits ${POD_SECURITY_LEVELS[to] ?? "other"} pods.` : undefined;
}

function serviceFails(edit: ObjectEdit): string | undefined {
  const types = [edit.old, edit.fresh].map(({ body }) => mapAt(body, "spec").type);
  if (added(edit, "spec.clusterIP").length > 0 && !types.includes("ExternalName"))
    return "Kubernetes lets no one change spec.clusterIP of a Service. Give it a new name.";
  return changes(edit, "spec.loadBalancerClass") && types.every((type) => type === "LoadBalancer")
    ? "Kubernetes lets no one change spec.loadBalancerClass of a Service. Give it a new name."
    : undefined;
}

function serviceRisk(edit: ObjectEdit): string | undefined {
  const [type] = added(edit, "spec.type").filter((one) => ["LoadBalancer", "NodePort"].includes(one));
  if (type !== undefined) return `As a ${type} Service it can be reached from outside the cluster.`;
  const [before, after] = valuesOf(edit, "spec.loadBalancerSourceRanges");
  if (isNew(edit) || before.length === 0) return undefined;
  const ranges = after.length === 0 ? "any address" : newRanges(edit, "spec.loadBalancerSourceRanges");
  return ranges && `The load balancer is opened to ${ranges}.`;
}

function clusterOf(access: unknown): Place {
  return { cluster: ["host", "config_context", "config_path"].flatMap((key) => valuesAt(access, [key]))[0] };
}
