import { isMap, valueAt, type AnyMap } from "../../../constructs/core/maps";
import { some, type Finding, type Verdict } from "../change";
import {
  differences,
  formatSteps,
  listAt,
  mapAt,
  touches,
  type Difference,
} from "../../../constructs/core/differences";
import { isClusterRequest, isClusterTemplate, judgeClusterApi } from "./cluster-api";
import { judgeNodeClass, judgeNodePool } from "./karpenter";

export interface KubernetesObject {
  /** The kind with its API group, as `NodePool.karpenter.sh`. */
  readonly type: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly body: AnyMap;
}

/** One difference between two versions of an object. */
export interface ObjectEdit {
  readonly old: KubernetesObject;
  readonly fresh: KubernetesObject;
  readonly difference: Difference;
  /** All objects of the stack. */
  readonly neighbours: () => readonly KubernetesObject[];
}

const CLUSTER_SCOPED =
  /^(NodePool|EC2NodeClass|Namespace|StorageClass|PriorityClass|IngressClass|CustomResourceDefinition|Cluster(Role|RoleBinding|Issuer|SecretStore|WorkflowTemplate))$/;

const LOSSES: Readonly<Record<string, string>> = {
  "NodePool.karpenter.sh": "Karpenter drains and deletes all of a deleted pool's nodes, whatever the budgets say.",
  "Cluster.cluster.x-k8s.io": "Cluster API deletes the cluster, with its machines and its VPC.",
  "MachinePool.cluster.x-k8s.io": "Cluster API deletes its machines.",
  "MachineDeployment.cluster.x-k8s.io": "Cluster API deletes its machines.",
  "CustomResourceDefinition.apiextensions.k8s.io": "Every object of its kind goes with it.",
  Namespace: "Everything in it goes with it.",
  PersistentVolumeClaim: "Its data may go with it.",
};

/** The objects of a release of Keelson's own chart. Any other resource has none. */
export function objectsOf(release: AnyMap): KubernetesObject[] {
  if (!String(release.chart).endsWith("/keelson-objects")) return [];
  return listAt(release, "values", "objects")
    .filter(isMap)
    .map((body) => {
      const [kind, metadata] = [String(body.kind), mapAt(body, "metadata")];
      const group = String(body.apiVersion).split("/").slice(0, -1);
      const namespace = CLUSTER_SCOPED.test(kind)
        ? undefined
        : String(metadata.namespace ?? release.namespace ?? "default");
      return { type: [kind, ...group].join("."), kind, name: String(metadata.name), namespace, body };
    });
}

export function labelOf({ kind, namespace, name }: KubernetesObject): string {
  return `${kind}[${namespace === undefined ? "" : `${namespace}/`}${name}]`;
}

/** A sentence that lists a release's objects, those that matter most first. */
export function describeObjects(release: AnyMap): string {
  const objects = objectsOf(release).sort((a, b) => Number(lossOf(b) !== undefined) - Number(lossOf(a) !== undefined));
  return objects.length === 0 ? "" : `It holds ${some(objects.map(labelOf))}.`;
}

/** What follows when all of a release's objects are deleted. */
export function lossOfObjects(release: AnyMap): string {
  return [...new Set(objectsOf(release).flatMap((object) => lossOf(object) ?? []))].join(" ");
}

function lossOf(object: KubernetesObject): string | undefined {
  if (isKept(object)) return undefined;
  if (isClusterRequest(object))
    return "The cluster and its VPC keep running, and costing, until the delete-cluster workflow is run.";
  if (object.type !== "Application.argoproj.io") return LOSSES[object.type];
  const cascades = listAt(object.body, "metadata", "finalizers").some((name) =>
    String(name).startsWith("resources-finalizer."),
  );
  return `The Application's workloads ${cascades ? "go with it" : "keep running, unmanaged"}.`;
}

function isKept({ body }: KubernetesObject): boolean {
  return valueAt(body, ["metadata", "annotations", "helm.sh/resource-policy"]) === "keep";
}

/** Compares a release's objects by identity, so that their order does not count. */
export function objectFindings(before: AnyMap, after: AnyMap, neighbours: ObjectEdit["neighbours"]): Finding[] {
  const [olds, freshes] = [objectsOf(before), objectsOf(after)];
  const isNamesake = (a: KubernetesObject, b: KubernetesObject): boolean => a.type === b.type && a.name === b.name;
  const twinOf = (object: KubernetesObject, others: KubernetesObject[]): KubernetesObject | undefined =>
    others.find((other) => isNamesake(object, other) && object.namespace === other.namespace);
  const added = new Set(freshes.filter((fresh) => !twinOf(fresh, olds)));

  const findings = olds.flatMap((old): Finding[] => {
    const fresh = twinOf(old, freshes) ?? [...added].find((other) => isNamesake(old, other));
    if (fresh === undefined)
      return [{ object: labelOf(old), path: labelOf(old), before: old.body, ...judgeRemoval(old) }];
    const object = labelOf(fresh);
    if (added.delete(fresh)) {
      return [
        {
          object,
          path: `${object}.metadata.namespace`,
          before: old.namespace,
          after: fresh.namespace,
          effect: "replace",
          why: whyMoved(old),
        },
      ];
    }
    return differences(old.body, fresh.body).map((difference) => ({
      object,
      path: formatSteps(["_", ...difference.steps]).replace("_", () => object),
      before: difference.before,
      after: difference.after,
      ...judgeEdit({ old, fresh, difference, neighbours }),
    }));
  });
  const creations = [...added].map((fresh): Finding => ({
    object: labelOf(fresh),
    path: labelOf(fresh),
    after: fresh.body,
    effect: "create",
    why: "A new object.",
  }));
  return [...findings, ...creations];
}

function whyMoved(object: KubernetesObject): string {
  if (isClusterRequest(object)) {
    return "The cluster stays in the old namespace. One in the new namespace would be a second cluster with a second VPC, which the workflow refuses.";
  }
  return object.type === "Cluster.cluster.x-k8s.io"
    ? "In another namespace it is another cluster: Cluster API builds a second one, with a second VPC."
    : "An object cannot move to another namespace, so it is made anew there.";
}

function judgeRemoval(object: KubernetesObject): Verdict {
  if (isKept(object))
    return { effect: "destroy", why: "Helm lets go of the object. It stays, and nothing manages it." };
  if (object.type.endsWith("cluster.x-k8s.io") && object.kind.endsWith("Template")) {
    return { effect: "update", why: "A template is deleted. Machines that were made from it stay." };
  }
  return { effect: "destroy", why: `Helm deletes the object. ${lossOf(object) ?? ""}`.trim() };
}

function judgeEdit(edit: ObjectEdit): Verdict {
  const { type } = edit.fresh;
  const changes = (...fields: string[]): boolean => fields.some((field) => touches(edit.difference, field));
  if (type === "NodePool.karpenter.sh") return judgeNodePool(edit);
  if (type === "EC2NodeClass.karpenter.k8s.aws") return judgeNodeClass(edit);
  if (type.endsWith("cluster.x-k8s.io")) return judgeClusterApi(edit);
  if (type === "Application.argoproj.io") {
    return changes("spec.destination", "spec.source.helm.releaseName")
      ? { effect: "replace", why: "Argo CD installs the chart anew in another place." }
      : { effect: "update", why: "Argo CD syncs the Application." };
  }
  if (isClusterTemplate(edit.fresh))
    return { effect: "update", why: "Only clusters that are created or resubmitted later get this." };
  if (type === "WorkflowTemplate.argoproj.io")
    return { effect: "update", why: "Only later runs of the workflow use it." };
  if (
    type === "StorageClass.storage.k8s.io" &&
    changes("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")
  ) {
    return {
      effect: "update",
      why: "The API server refuses to change this field, so the apply fails. Give the class a new name.",
    };
  }
  return { effect: "update", why: "The object is changed in place." };
}
