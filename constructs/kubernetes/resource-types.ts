import { mapAt, valuesAt, type AnyMap, type Difference } from "../core";
import { added, attributeValues, isNew, newRanges } from "../terraform/hazards";
import type { ModuleModel } from "../terraform/read/configuration";
import type { Block } from "../terraform/read/configuration";
import type { StackReader } from "../terraform/read/stack";
import {
  attributes,
  changes,
  type ResourceEdit,
  type ResourcePlace,
  type ResourceType,
  type Verdict,
} from "../terraform/resource-type";
import { POD_SECURITY } from "./objects/kinds";
import { bindingRisk, roleRisk } from "./rbac";

// What operations know of a kind of Kubernetes object. Each feature describes its own in a `resource-types.ts`.

export interface StoredObject {
  /** The kind with its API group, as `NodePool.karpenter.sh`. */
  readonly type: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly body: AnyMap;
}

/** One difference between two versions of an object. A new object has one, with no steps and an empty `old.body`. */
export interface ObjectEdit {
  readonly old: StoredObject;
  readonly fresh: StoredObject;
  readonly difference: Difference;
  /** All objects of the stack. */
  readonly neighbours: () => readonly StoredObject[];
  /** The cluster's stacks before the change, the object's own first. */
  readonly earlier?: readonly StackReader[];
}

/** Every member is optional, and a function that has nothing to say gives `undefined`. */
export interface KubernetesKind {
  readonly isClusterScoped?: true;
  /** The verdict on an edit, where it is more than "The object is changed in place". */
  readonly judge?: (edit: ObjectEdit) => Verdict | undefined;
  /** The fields that the API server lets no one change. */
  readonly immutable?: readonly string[];
  /** By field of `immutable`, what the API server takes it to be when it is left out. */
  readonly defaults?: AnyMap;
  /** Why else the API server or a webhook will refuse an edit. */
  readonly fails?: (edit: ObjectEdit) => string | undefined;
  /** Why a reviewer should look at an edit, or at a new object. */
  readonly risk?: (edit: ObjectEdit) => string | undefined;
  /** What goes when the object does. */
  readonly loss?: string | ((object: StoredObject) => string | undefined);
  /** The verdict on deleting it, where that destroys nothing. */
  readonly removal?: Verdict;
  /** What comes of moving it to another namespace. */
  readonly move?: (object: StoredObject) => string | undefined;
  /** As for a resource type. */
  readonly holds?: ResourceType["holds"];
}

/** A stack after a change, with its objects and the address of the release that carries each. */
export interface StackContents {
  readonly name: string;
  readonly reader: StackReader;
  readonly editsInPlace: readonly ResourceEdit[];
  readonly objects: () => readonly { readonly address: string; readonly object: StoredObject }[];
}

/** What an edit of a resource does to an object that was not edited. */
export interface Consequence extends Verdict {
  readonly stack: string;
  readonly address: string;
  /** Absent where it is the release itself that follows. */
  readonly object?: StoredObject;
  /** The object's field that follows the edit. */
  readonly field: string;
}

/**
 * All that one feature knows. A key may hold a `*`, as in `google_*_iam_member` or `*.cluster.x-k8s.io`. Several entries
 * may describe one type, also from different features: the first that has something to say is heard.
 */
export interface ResourceTypes {
  readonly resources?: Readonly<Record<string, ResourceType>>;
  /** By kind and API group, as `NodePool.karpenter.sh`. */
  readonly kinds?: Readonly<Record<string, KubernetesKind>>;
  readonly modules?: readonly ModuleModel[];
  /** What an edit in place does to objects, which may be in another stack. */
  readonly consequences?: (edit: ResourceEdit, stacks: readonly StackContents[]) => Consequence[];
  /** What the replacement of a resource does to releases. */
  readonly ofReplacement?: (block: Block, stack: StackReader, stacks: readonly StackContents[]) => Consequence[];
}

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
    "DaemonSet.apps": { immutable: ["spec.selector"], judge: rollout },
    "Deployment.apps": { immutable: ["spec.selector"], judge: rollout },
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
      judge: rollout,
    },
    "StorageClass.storage.k8s.io": {
      isClusterScoped: true,
      immutable: attributes("provisioner parameters reclaimPolicy volumeBindingMode"),
      defaults: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
    },
  },
};

export const RESTARTS = "Its pods are replaced.";

function rollout(edit: ObjectEdit): Verdict | undefined {
  if (!changes(edit, "spec.template")) return undefined;
  const isByHand = mapAt(edit.fresh.body, "spec", "updateStrategy").type === "OnDelete";
  return { effect: "update", why: isByHand ? "Each pod changes only when someone deletes it." : RESTARTS };
}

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
  const [before, after] = attributeValues(edit, "spec.loadBalancerSourceRanges");
  if (isNew(edit) || before.length === 0) return undefined;
  const ranges = after.length === 0 ? "any address" : newRanges(edit, "spec.loadBalancerSourceRanges");
  return ranges && `The load balancer is opened to ${ranges}.`;
}

function clusterOf(access: unknown): ResourcePlace {
  return { cluster: ["host", "config_context", "config_path"].flatMap((key) => valuesAt(access, [key]))[0] };
}
