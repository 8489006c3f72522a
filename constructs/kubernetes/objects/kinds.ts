// The kinds that Kubernetes itself serves, and those that it has stopped serving.
import { minorsBehind } from "../../core";

/** By API version, from an API server's discovery. `*` marks a kind that has no namespace. */
const STABLE: Readonly<Record<string, string>> = {
  v1: "Binding *ComponentStatus ConfigMap Endpoints Event LimitRange *Namespace *Node *PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount",
  "admissionregistration.k8s.io/v1":
    "*MutatingWebhookConfiguration *ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding *ValidatingWebhookConfiguration",
  "apiextensions.k8s.io/v1": "*CustomResourceDefinition",
  "apiregistration.k8s.io/v1": "*APIService",
  "apps/v1": "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
  "autoscaling/v1": "HorizontalPodAutoscaler",
  "autoscaling/v2": "HorizontalPodAutoscaler",
  "batch/v1": "CronJob Job",
  "certificates.k8s.io/v1": "*CertificateSigningRequest",
  "coordination.k8s.io/v1": "Lease",
  "discovery.k8s.io/v1": "EndpointSlice",
  "events.k8s.io/v1": "Event",
  "flowcontrol.apiserver.k8s.io/v1": "*FlowSchema *PriorityLevelConfiguration",
  "networking.k8s.io/v1": "*IPAddress Ingress *IngressClass NetworkPolicy *ServiceCIDR",
  "node.k8s.io/v1": "*RuntimeClass",
  "policy/v1": "PodDisruptionBudget",
  "rbac.authorization.k8s.io/v1": "*ClusterRole *ClusterRoleBinding Role RoleBinding",
  "resource.k8s.io/v1": "*DeviceClass ResourceClaim ResourceClaimTemplate *ResourceSlice",
  "scheduling.k8s.io/v1": "*PriorityClass",
  "storage.k8s.io/v1": "*CSIDriver *CSINode CSIStorageCapacity *StorageClass *VolumeAttachment *VolumeAttributesClass",
};
/** The stable kinds that are newer than the oldest Kubernetes that the clouds run, with the release that brought them. */
const ADDED: Readonly<Record<string, string>> = {
  ValidatingAdmissionPolicy: "1.30",
  ValidatingAdmissionPolicyBinding: "1.30",
  IPAddress: "1.33",
  ServiceCIDR: "1.33",
  DeviceClass: "1.34",
  ResourceClaim: "1.34",
  ResourceClaimTemplate: "1.34",
  ResourceSlice: "1.34",
  VolumeAttributesClass: "1.34",
};

/** By API version: the release that stopped serving it, from Kubernetes' deprecated API migration guide. */
const REMOVED: Readonly<Record<string, { readonly in: string; readonly kinds?: RegExp; readonly use?: string }[]>> = {
  "admissionregistration.k8s.io/v1beta1": [{ in: "1.22", kinds: /WebhookConfiguration$/ }],
  "apiextensions.k8s.io/v1beta1": [{ in: "1.22" }],
  "apiregistration.k8s.io/v1beta1": [{ in: "1.22" }],
  "autoscaling/v2beta1": [{ in: "1.25", use: "autoscaling/v2" }],
  "autoscaling/v2beta2": [{ in: "1.26", use: "autoscaling/v2" }],
  "batch/v1beta1": [{ in: "1.25" }],
  "certificates.k8s.io/v1beta1": [{ in: "1.22", kinds: /^CertificateSigningRequest$/ }],
  "coordination.k8s.io/v1beta1": [{ in: "1.22", kinds: /^Lease$/ }],
  "discovery.k8s.io/v1beta1": [{ in: "1.25" }],
  "extensions/v1beta1": [{ in: "1.22", kinds: /^Ingress$/, use: "networking.k8s.io/v1" }],
  "flowcontrol.apiserver.k8s.io/v1beta1": [{ in: "1.26" }],
  "flowcontrol.apiserver.k8s.io/v1beta2": [{ in: "1.29" }],
  "flowcontrol.apiserver.k8s.io/v1beta3": [{ in: "1.32" }],
  "networking.k8s.io/v1beta1": [{ in: "1.22", kinds: /^Ingress/ }],
  "node.k8s.io/v1beta1": [{ in: "1.25" }],
  "policy/v1beta1": [{ in: "1.25", kinds: /^PodSecurityPolicy$/, use: "Pod Security Admission" }, { in: "1.25" }],
  "rbac.authorization.k8s.io/v1beta1": [{ in: "1.22" }],
  "scheduling.k8s.io/v1beta1": [{ in: "1.22", kinds: /^PriorityClass$/ }],
  "storage.k8s.io/v1beta1": [
    { in: "1.27", kinds: /^CSIStorageCapacity$/ },
    { in: "1.22", kinds: /^(CSIDriver|CSINode|StorageClass|VolumeAttachment)$/ },
  ],
};

export interface BuiltInKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly hasNamespace: boolean;
  readonly since?: string;
}

export const BUILT_IN_KINDS: readonly BuiltInKind[] = Object.entries(STABLE).flatMap(([apiVersion, kinds]) =>
  kinds.split(" ").map((entry) => {
    const kind = entry.replace("*", "");
    return { apiVersion, kind, hasNamespace: kind === entry, since: ADDED[kind] };
  }),
);

/** The API group, which is empty for the core one. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.lastIndexOf("/"), 0));
}

/** `group/Kind`, which is the same in every version. */
export function typeOf({ apiVersion, kind }: { apiVersion?: unknown; kind?: unknown }): string {
  return `${groupOf(String(apiVersion))}/${String(kind)}`;
}

/** The label by which a namespace enforces a Pod Security Standard. */
export const POD_SECURITY = "pod-security.kubernetes.io/enforce";

const TEMPLATE = ["spec", "template"];

/** The path to the pod template in each built-in type that has one. */
export const POD_TEMPLATES: ReadonlyMap<string, readonly string[]> = new Map([
  ["/Pod", []],
  ["/ReplicationController", TEMPLATE],
  ["apps/DaemonSet", TEMPLATE],
  ["apps/Deployment", TEMPLATE],
  ["apps/ReplicaSet", TEMPLATE],
  ["apps/StatefulSet", TEMPLATE],
  ["batch/CronJob", ["spec", "jobTemplate", ...TEMPLATE]],
  ["batch/Job", TEMPLATE],
]);

const BUILT_IN_GROUPS = new Set([...Object.keys(STABLE), ...Object.keys(REMOVED)].map(groupOf));

export function isBuiltIn(apiVersion: string): boolean {
  return BUILT_IN_GROUPS.has(groupOf(apiVersion)) || /apiserver\.k8s\.io\/|^storagemigration\./.test(apiVersion);
}

/** The cluster-scoped types. The common custom ones are listed for when their CRDs are not in the inventory. */
export const CLUSTER_SCOPED: ReadonlySet<string> = new Set([
  ...BUILT_IN_KINDS.filter(({ hasNamespace }) => !hasNamespace).map(typeOf),
  "cert-manager.io/ClusterIssuer",
  "external-secrets.io/ClusterSecretStore",
  "gateway.networking.k8s.io/GatewayClass",
  "karpenter.k8s.aws/EC2NodeClass",
  "karpenter.sh/NodePool",
  "snapshot.storage.k8s.io/VolumeSnapshotClass",
]);

/** If `version` no longer serves a kind in this API version: the release that removed it, and its replacement. */
export function removalOf(
  { apiVersion, kind }: { apiVersion: string; kind: string },
  version: string,
): { in: string; use: string } | undefined {
  const removed = REMOVED[apiVersion]?.find(({ kinds }) => kinds?.test(kind) ?? true);
  if (removed === undefined || minorsBehind(version, removed.in) > 0) return undefined;
  return { in: removed.in, use: removed.use ?? apiVersion.replace(/beta\d$/, "") };
}

export const CRD = "apiextensions.k8s.io/CustomResourceDefinition";
export const STORAGE_CLASS = "storage.k8s.io/StorageClass";
export const PRIORITY_CLASS = "scheduling.k8s.io/PriorityClass";
export const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];
export const SYSTEM_PRIORITIES = ["system-cluster-critical", "system-node-critical"];

export const RUNTIME_CLASS = "node.k8s.io/RuntimeClass";
